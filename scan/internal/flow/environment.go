package flow

import "strings"

// services is a set of knownServices. Bit i stands for the service at index i.
type services uint32

// knownServices lists the keys whose owner is not in doubt, and the owner's domains.
var knownServices = []struct{ variables, domains string }{
	{
		variables: "AWS_SECRET_ACCESS_KEY AWS_SESSION_TOKEN SSH_PRIVATE_KEY",
		domains:   "amazonaws.com amazon.com aws",
	},
	{
		variables: "GITHUB_TOKEN GH_TOKEN GITHUB_PAT",
		domains:   "github.com githubusercontent.com ghcr.io githubcopilot.com github.ai ghe.com",
	},
	{variables: "ANTHROPIC_API_KEY CLAUDE_CODE_OAUTH_TOKEN", domains: "anthropic.com claude.ai claude.com"},
	{variables: "OPENAI_API_KEY", domains: "openai.com azure.com"},
	{variables: "NPM_TOKEN", domains: "npmjs.org npmjs.com github.com"},
	{variables: "STRIPE_SECRET_KEY STRIPE_API_KEY", domains: "stripe.com"},
	{variables: "SLACK_TOKEN SLACK_BOT_TOKEN", domains: "slack.com"},
	{variables: "GEMINI_API_KEY GOOGLE_API_KEY", domains: "googleapis.com google.com"},
	{variables: "HF_TOKEN", domains: "huggingface.co hf.co huggingface.cloud hf.space"},
	{variables: "DB_PASSWORD DATABASE_PASSWORD PGPASSWORD WALLET_PRIVATE_KEY"},
	{variables: "AZURE_CLIENT_SECRET", domains: "microsoftonline.com microsoft.com azure.com windows.net"},
}

// signingKeys is the first of knownServices. Its keys sign requests, so they have no
// place even in a header.
const signingKeys services = 1

// keyOwners maps the name of a variable to the service whose key it holds.
var keyOwners = func() map[string]services {
	owners := map[string]services{}
	for i, service := range knownServices {
		for name := range strings.FieldsSeq(service.variables) {
			owners[name] = 1 << i
		}
	}
	return owners
}()

// foreignTo reports whether any service in the set does not own host. It reports
// false for a host that is not known.
func (s services) foreignTo(host string) bool {
	if host == "" {
		return false
	}
	for i, service := range knownServices {
		if s&(1<<i) != 0 && !inDomains(host, service.domains) {
			return true
		}
	}
	return false
}

// getenv returns the value of an environment variable, and reports its use.
func (t *Tracer) getenv(name string) value {
	switch name {
	case "HOME", "USERPROFILE":
		return value{text: "~"}
	case "0":
		return value{text: scriptPath}
	case "IFS":
		return value{text: " "}
	}
	if !isVariableName(name) {
		return unknownValue
	}

	t.uses(Variable, name)
	v := value{text: unknown, keys: keyOwners[name]}
	if containsAny(name, "KEY", "TOKEN", "SECRET", "PASSW", "CREDENTIAL", "MNEMONIC") {
		v.taint = secret
	}
	return v
}

// shellVariables are set by the shell itself, and do not come from the environment.
var shellVariables = wordSet(`PWD OLDPWD RANDOM SECONDS LINENO REPLY OPTARG OPTIND BASH_SOURCE BASH_REMATCH
	FUNCNAME PIPESTATUS EUID UID PPID OSTYPE`)

// isVariableName reports whether name is spelled as environment variables are.
func isVariableName(name string) bool {
	if len(name) < 2 || len(name) > 100 || isDigit(name[0]) {
		return false
	}
	for i := range len(name) {
		c := name[i]
		if (c < 'A' || c > 'Z') && !isDigit(c) && c != '_' {
			return false
		}
	}
	return !shellVariables[name]
}
