package flow

import (
	"cmp"
	"strings"
)

var (
	networkModules = wordSet(`requests httpx urllib urllib2 urllib3 aiohttp http https axios got fetch node-fetch
		undici superagent socket net tls dgram smtplib ftplib dns WebSocket websocket websockets XMLHttpRequest
		nodemailer`)
	networkMethods = wordSet(`post put patch get request urlopen urlretrieve Request fetch axios send sendall sendto
		sendmail send_message sendMail sendBeacon write end connect open storbinary gethostbyname getaddrinfo
		lookup resolve resolve4 resolveTxt create_connection createConnection`)
)

// connection is the name of an operand that a network call returned.
const connection = "connection"

// networkCall follows the library calls that use the network, and reports whether c is one.
func (s *script) networkCall(c *call) (operand, bool) {
	if !networkMethods[c.method] && !networkModules[c.module] && c.method != "recv" {
		return operand{}, false
	}

	address := addressOf(c)
	ofClient := isNetworkClient(c)
	onConnection := strings.HasPrefix(c.receiver.name, connection)
	toURL := strings.Contains(address, "://") && c.method != "write"
	if !ofClient && !onConnection && !toURL {
		return operand{}, false
	}

	switch {
	case c.module == "dns" || c.method == "gethostbyname":
		address = dnsServer
	case address == "" && (ofClient || c.method == "connect"):
		address = firstAddress(append(valuesOf(c.args), c.firstArg().items...))
	}

	data := c.inputs()
	if c.method == "login" || c.method == "setRequestHeader" {
		data = data.asCredential()
	}

	response := s.send(address, data)
	if c.module == "socket" || c.module == "net" || c.receiver.has(socket) {
		response.taint |= socket
	}
	if c.method == "urlretrieve" {
		s.write(argument(c.args, 1, "filename").value, response)
	}
	return operand{value: response, name: connection, destination: address}, true
}

// isNetworkClient reports whether c belongs to a network library, and not to its
// parts that parse or serve.
func isNetworkClient(c *call) bool {
	if !networkModules[c.module] && c.name != "navigator.sendBeacon" {
		return false
	}
	return !containsAny(c.name, ".parse", ".server", "createServer", ".exceptions")
}

// addressOf returns the first URL among a call's arguments, or else the address that
// its receiver or an argument already talks to.
func addressOf(c *call) string {
	address := c.receiver.destination
	for _, arg := range c.args {
		if hasAnyPrefix(arg.text, "http://", "https://", "ws://", "wss://") {
			return arg.text
		}
		address = cmp.Or(address, arg.destination)
	}
	return address
}
