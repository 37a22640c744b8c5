// Release builds knack for each system into dist, as archives with checksums. The version is
// the commit's tag, which Go stamps into the program.
//
//	go run ./release [OS/ARCH...]
package main

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"debug/buildinfo"
	"errors"
	"fmt"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/knack/knack/internal/format/tree"
	"github.com/knack/knack/internal/storage/blob"
)

func main() {
	log.SetFlags(0)
	targets := os.Args[1:]
	if len(targets) == 0 {
		targets = strings.Fields("linux/amd64 linux/arm64 darwin/amd64 darwin/arm64 windows/amd64 windows/arm64")
	}
	if err := release(targets); err != nil {
		log.Fatal(err)
	}
}

func release(targets []string) error {
	if _, err := os.Stat("cmd/knack"); err != nil {
		return errors.New("run this at the top of the repository")
	}
	if err := errors.Join(os.RemoveAll("dist"), os.Mkdir("dist", 0o755)); err != nil {
		return err
	}
	var sums []byte
	for _, target := range targets {
		name, archive, err := build(target)
		if err == nil {
			err = os.WriteFile(filepath.Join("dist", name), archive, 0o644)
		}
		if err != nil {
			return fmt.Errorf("%s: %w", target, err)
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join("dist", name))
	}
	return os.WriteFile("dist/SHA256SUMS", sums, 0o644)
}

func goTool(env []string, args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env, cmd.Stderr = append(os.Environ(), env...), os.Stderr
	return cmd.Output()
}

// build gives the same bytes for the same commit and Go version.
func build(target string) (name string, archive []byte, err error) {
	system, arch, _ := strings.Cut(target, "/")
	env, program := []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + arch}, "knack"
	if system == "windows" {
		program += ".exe"
	}
	built := filepath.Join("dist", program)
	defer os.Remove(built)
	if _, err := goTool(env, "build", "-trimpath", "-ldflags=-s -w", "-o", built, "./cmd/knack"); err != nil {
		return "", nil, err
	}
	info, infoErr := buildinfo.ReadFile(built)
	others, err := licences(env)
	files := []tree.File{tree.Plain("THIRD-PARTY.txt", others, false)}
	for _, file := range []string{built, "LICENSE"} {
		content, readErr := os.ReadFile(file)
		files, err = append(files, tree.Plain(filepath.Base(file), content, file == built)), cmp.Or(err, readErr)
	}
	all, treeErr := tree.New(files)
	if err = cmp.Or(infoErr, err, treeErr); err != nil {
		return "", nil, err
	}
	name = fmt.Sprintf("knack_%s_%s_%s", strings.Trim(info.Main.Version, "()"), system, arch)
	if system == "windows" {
		var zipped bytes.Buffer
		err = all.WriteZip(&zipped, "")
		return name + ".zip", zipped.Bytes(), err
	}
	archive, err = blob.Pack(all)
	return name + ".tar.gz", archive, err
}

// licences returns those of Go and of every module that the program links.
func licences(env []string) (all []byte, err error) {
	listed, err := goTool(env, "list", "-deps", "-f", `{{if .Standard}}Go {{.Root}}{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Dir}}{{end}}`, "./cmd/knack")
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(string(listed)))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		files, _ := os.ReadDir(dir) // a blank line has none
		for _, f := range files {
			if name := strings.ToUpper(f.Name()); !f.IsDir() && (strings.Contains(name, "LICEN") || strings.HasPrefix(name, "NOTICE") || strings.HasPrefix(name, "COPYING")) {
				content, readErr := os.ReadFile(filepath.Join(dir, f.Name()))
				all, err = fmt.Appendf(all, "==== %s: %s\n\n%s\n", module, f.Name(), content), cmp.Or(err, readErr)
			}
		}
	}
	return all, err
}
