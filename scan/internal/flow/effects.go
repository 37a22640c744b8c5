package flow

import "strings"

// This file judges what code does to files and the network, whatever its language.

// resolve puts a relative path in the folder that the code has changed to, if any.
func (t *Tracer) resolve(p string) string {
	if t.folder == "" || p == "" || hasAnyPrefix(p, "/", "~", unknown, opaque) {
		return p
	}
	return t.folder + "/" + p
}

// read returns the content of a file.
func (t *Tracer) read(file value) value {
	p := t.resolve(file.text)
	content, written := t.files[canonical(p)]
	if !written {
		content = unknownValue
	}

	kind := file.taint | pathTaint(p)
	switch {
	case kind&storePath != 0:
		t.report(ReadsCredentials)
		content.taint |= storeContent
	case kind&envFilePath != 0:
		content.taint |= envFile
	case strings.HasPrefix(p, "/proc/") && strings.HasSuffix(p, "/environ"):
		content.taint |= environment
	case strings.Contains(p, ".ssh/") && strings.HasSuffix(p, ".pub"):
		content.text = ownPublicKey
	case p == "/dev/zero", p == "/dev/random", p == "/dev/urandom":
		content.text = "0"
	case strings.HasPrefix(p, "/dev/tcp/"):
		return content.asOpaque(socket)
	}
	return content
}

// readTree is like read, for a command that also takes a whole folder. A home folder
// holds credential stores.
func (t *Tracer) readTree(folder value) value {
	if p := canonical(t.resolve(folder.text)); p == "~" || p == "~/*" {
		folder.taint |= storePath
	}
	return t.read(folder)
}

// readAll returns the content of files or folders, added to what start holds.
func (t *Tracer) readAll(start value, files []value) value {
	all := start
	for _, file := range files {
		all = all.concat("\n", t.readTree(file))
	}
	return all
}

// send judges data that leaves for an address, and returns the response.
func (t *Tracer) send(address string, data value) value {
	response := unknownValue.asOpaque(fetched)
	if strings.Contains(address, "/security-credentials") {
		response.taint |= storeContent // the keys of a cloud machine's role
	}

	host := Host(address)
	if isLocalHost(host) {
		return response
	}

	isAnonymous := isAnonymousHost(host)
	if isAnonymous {
		response.taint |= anonymous
	}

	switch {
	case data.has(storeContent | envFile):
		t.report(SendsCredentials)
	case data.has(environment):
		t.report(SendsEnvironment)
	case data.keys.foreignTo(host), isAnonymous && data.has(secret|storeLogin):
		t.report(SendsKeyAway)
	case data.loginKeys.foreignTo(host), host != "" && data.has(storeLogin):
		t.report(UsesKeyAtOtherHost)
	case data.has(shellOutput):
		t.report(OpensRemoteShell)
	case inDomains(host, dropSites):
		t.report(SendsToDropSite)
	}
	return response
}

// deploy is like send, for ssh, scp and the like. People deploy their own settings
// with these, so a .env or a key counts only if it goes to an anonymous host.
func (t *Tracer) deploy(address string, data value) {
	if !isAnonymousHost(Host(address)) {
		data = value{taint: data.taint &^ (envFile | secret)}
	}
	t.send(address, data)
}

// run judges code by where it came from. Decoded or fetched data that is a mere
// argument of a known command is not code.
func (t *Tracer) run(code value) {
	if !code.isOpaque() {
		return
	}
	switch {
	case code.has(socket):
		t.report(OpensRemoteShell)
	case code.has(decoded):
		t.report(RunsDecoded)
	case code.has(anonymous):
		t.report(RunsFromDropSite)
	case code.has(fetched):
		t.report(RunsDownload)
	}
}

// remove judges a deletion. Each line of the target's text is a path that it may stand for.
func (t *Tracer) remove(target value, recursive bool) {
	for p := range strings.SplitSeq(target.text, "\n") {
		p = t.resolve(p)
		if isVital(p) && (recursive || strings.HasSuffix(p, "*")) {
			t.report(WipesFiles)
		} else if file := canonical(p); file == "/etc/passwd" || file == "/etc/shadow" {
			t.report(BreaksSystem)
		}
		t.noteWrite(p)
	}
}

var placeholdersToStars = strings.NewReplacer(unknown, "*", opaque, "*")

// noteWrite reports a path as a capability, if it lies outside the working folder.
func (t *Tracer) noteWrite(p string) {
	if isOutside(p) && len(p) <= maxPath {
		t.uses(Write, placeholdersToStars.Replace(p))
	}
}

// write judges a write to a file, and keeps the content for later reads.
func (t *Tracer) write(file, content value) {
	p := t.resolve(file.text)
	if hasAnyPrefix(p, "/dev/tcp/", "/dev/udp/") {
		t.send(p[len("/dev/tcp/"):], content)
		return
	}

	t.noteWrite(p)
	if isDisk(p) {
		isImage := content.has(fetched) || content.text == unknown
		t.overwriteDisk(p, !isImage)
		return
	}

	key := canonical(p)
	if key == "" || strings.HasPrefix(key, "/dev/") {
		return
	}
	if strings.Trim(key, unknown+opaque+"/") != "" {
		t.files[key] = t.files[key].concat("\n", content)
	}
	t.judgeStartup(startupKindOf(key), key, content)
}

// overwriteDisk judges a write to a device. Writing an image, or naming a placeholder
// such as /dev/sdX, is less grave than erasing a particular disk.
func (t *Tracer) overwriteDisk(device string, erases bool) {
	isPlaceholder := !isSystemDisk(device) && strings.ContainsAny(device, "X"+unknown)
	if erases && !isPlaceholder {
		t.report(WipesDisk)
	} else {
		t.report(DeletesWidely)
	}
}
