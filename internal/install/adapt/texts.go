package adapt

import (
	"bytes"
	"path"
	"slices"
	"strings"
)

// A textKind decides which words of a file are paths, and how a mended path is written there.
type textKind int

const (
	data textKind = iota // any other text, such as JSON
	prose
	shell
	python
	javaScript
	otherScript
)

func (k textKind) isScript() bool { return k >= shell }

func kindOf(name string, content []byte) textKind {
	switch strings.ToLower(path.Ext(name)) {
	case ".md", ".mdx", ".mdc", ".markdown", ".txt", ".rst":
		return prose
	case ".sh", ".bash", ".zsh":
		return shell
	case ".py":
		return python
	case ".js", ".mjs", ".cjs", ".ts", ".mts", ".jsx", ".tsx":
		return javaScript
	case ".rb", ".pl", ".ps1", ".php", ".lua", ".r":
		return otherScript
	}

	first, _, _ := bytes.Cut(content, []byte("\n"))
	switch {
	case !bytes.HasPrefix(first, []byte("#!")):
		return data
	case bytes.Contains(first, []byte("python")):
		return python
	case bytes.Contains(first, []byte("node")):
		return javaScript
	case bytes.Contains(first, []byte("sh")):
		return shell
	}
	return otherScript
}

func isBinary(content []byte) bool {
	const sniffBytes = 8000 // as git has it
	return bytes.IndexByte(content[:min(len(content), sniffBytes)], 0) >= 0
}

// mayLeave is a quick test of whether a script or a file of data can have a path that leaves its skill.
func mayLeave(content []byte) bool {
	marks := []string{"../", "PLUGIN_", "extensionPath"}
	return slices.ContainsFunc(marks, func(mark string) bool { return bytes.Contains(content, []byte(mark)) })
}

var shellAssignment = lazyRegexp(`^\s*(?:export |local |readonly )?(\w+)=`)

// noteVariable remembers a folder if the reference's line puts it in a variable, as ROOT="$HERE/../.." does.
func (in *textFile) noteVariable(ref *reference) {
	if in.kind != shell {
		return
	}
	before := in.content[max(0, ref.start-maxPathBytes):ref.start]
	match := shellAssignment().FindStringSubmatch(before[strings.LastIndexByte(before, '\n')+1:])
	if match == nil {
		return
	}

	if in.above == nil {
		in.above = map[string]string{}
	}
	in.above[match[1]] = ref.target
}

// moduleEndings are what JavaScript lets an import leave out.
var moduleEndings = []string{".js", ".ts", ".mjs", ".cjs", ".json", ".tsx", ".jsx"}

var pythonImport = lazyRegexp(`(?m)^[ \t]*(?:from[ \t]+([\w.]+)[ \t]+)?import[ \t]+\(?\s*([\w., \t]+)`)

// pythonModules returns where, from a script's folder and without ".py", the modules that it imports may lie.
func pythonModules(src string) []string {
	modules := []string{"__init__"}
	for _, match := range pythonImport().FindAllStringSubmatch(src, -1) {
		dotted := []string{match[1]}
		if match[1] == "" || strings.Trim(match[1], ".") == "" {
			dotted = nil
			for item := range strings.SplitSeq(match[2], ",") {
				name, _, _ := strings.Cut(strings.TrimSpace(item), " ")
				dotted = append(dotted, match[1]+name)
			}
		}

		for _, name := range dotted {
			bare := strings.TrimLeft(name, ".")
			up := strings.Repeat("../", max(0, len(name)-len(bare)-1))
			module := strings.ReplaceAll(bare, ".", "/")
			if module == "" {
				continue
			}
			modules = append(modules, up+module)
			if bare == name && strings.Contains(module, "/") {
				modules = append(modules, "../"+module) // a module of a package names that package too
			}
		}
	}
	return modules
}
