package flow

import "strings"

// fileCall follows the library calls that read, write and delete files, and reports whether c is one.
func (s *script) fileCall(c *call) (operand, bool) {
	path, rest := splitPathArgument(c)
	switch c.method {
	case "open", "ZipFile", "createWriteStream":
		if c.method == "createWriteStream" || isWriteMode(argument(rest, 0, "mode").text) {
			s.noteWrite(path.text)
			return operand{value: unknownValue, name: c.name, destination: path.text}, true
		}
		return operand{value: s.read(path)}, true

	case "read_text", "read_bytes", "readFileSync", "readFile", "createReadStream", "readTextFile":
		return operand{value: s.read(path)}, true

	case "write", "writelines":
		s.write(value{text: c.receiver.destination}, c.firstArg().value)

	case "write_text", "write_bytes", "writeFileSync", "writeFile", "appendFileSync", "appendFile":
		s.write(path, argument(rest, 0).value)

	case "copy", "copy2", "copyfile", "copytree", "copyFileSync", "cpSync", "move":
		if len(rest) == 0 {
			return operand{}, false // a copy of an object, and not of a file
		}
		s.write(rest[0].value, s.readTree(path))

	case "make_archive":
		content := s.readTree(argument(c.args, 2, "root_dir").value)
		archive := path.concat(".", argument(c.args, 1, "format").value)
		s.write(archive, content)
		return operand{value: archive}, true

	case "rmtree", "rmSync", "rm", "rmdirSync", "removeSync", "rimraf", "rimrafSync", "emptyDirSync",
		"remove", "unlink", "unlinkSync":
		s.remove(path, true)

	case "walk", "listdir", "iterdir", "rglob", "glob", "readdirSync", "scandir":
		return operand{value: anyFileIn(path, argument(rest, 0).value)}, true

	default:
		return operand{}, false
	}
	return operand{value: c.inputs().transformed()}, true
}

// splitPathArgument returns the path that a call works on, and its other arguments.
// The path is the receiver for the methods of Python's pathlib, and else the first argument.
func splitPathArgument(c *call) (path value, rest []operand) {
	receiver := c.receiver.value
	mayBePath := receiver.text != unknown || receiver.has(storePath|envFilePath)
	receiverIsPath := mayBePath && receiver.text != "" && !receiver.isOpaque()

	if receiverIsPath || strings.HasSuffix(c.method, "_text") || strings.HasSuffix(c.method, "_bytes") {
		return receiver, c.args
	}
	return c.firstArg().value, withoutFirst(c.args)
}

// isWriteMode reports whether text is a mode such as "w" or "ab+".
func isWriteMode(text string) bool {
	return len(text) < 6 && strings.ContainsAny(text, "wax")
}

// anyFileIn returns a path that stands for each file in a folder that matches a pattern.
func anyFileIn(folder, pattern value) value {
	file := unknownValue.with(folder).with(pattern)
	matchesAll := strings.Trim(pattern.text, "*/") == ""
	if matchesAll && isVital(folder.text) && folder.text != "/" {
		file.text = strings.TrimSuffix(folder.text, "/*") + "/*"
	}
	return file
}
