// Release builds knack for each system into dist, as archives with checksums. The version is
// the commit's tag, which Go stamps into the program.
//
//	go run ./release [OS/ARCH...]
package main

import (
	"bytes"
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
		if err != nil {
			return fmt.Errorf("build for %s: %w", target, err)
		}
		err = os.WriteFile(filepath.Join("dist", name), archive, 0o644)
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive), name)
		fmt.Println(filepath.Join("dist", name))
	}
	return os.WriteFile("dist/SHA256SUMS", sums, 0o644)
}

func goTool(env []string, args ...string) ([]byte, error) {
	cmd := exec.Command("go", args...)
	cmd.Env = append(os.Environ(), env...)
	cmd.Stderr = os.Stderr
	return cmd.Output()
}

// build returns a target's archive and its file name. The bytes are the same for one commit and Go version.
func build(target string) (name string, archive []byte, err error) {
	system, arch, _ := strings.Cut(target, "/")
	env := []string{"CGO_ENABLED=0", "GOOS=" + system, "GOARCH=" + arch}
	program := filepath.Join("dist", "knack")
	if system == "windows" {
		program += ".exe"
	}

	defer os.Remove(program)
	_, err = goTool(env, "build", "-trimpath", "-ldflags=-s -w", "-o", program, "./cmd/knack")
	if err != nil {
		return "", nil, err
	}
	info, err := buildinfo.ReadFile(program)
	if err != nil {
		return "", nil, err
	}
	files, err := gather(program, env)
	if err != nil {
		return "", nil, err
	}

	name = fmt.Sprintf("knack_%s_%s_%s", strings.Trim(info.Main.Version, "()"), system, arch)
	if system == "windows" {
		var zipped bytes.Buffer
		err = files.WriteZip(&zipped, "")
		return name + ".zip", zipped.Bytes(), err
	}
	archive, err = blob.Pack(files)
	return name + ".tar.gz", archive, err
}

// gather returns what goes in an archive: the program and the licences.
func gather(program string, env []string) (*tree.Tree, error) {
	binary, err := os.ReadFile(program)
	if err != nil {
		return nil, err
	}
	own, err := os.ReadFile("LICENSE")
	if err != nil {
		return nil, err
	}
	others, err := linkedLicences(env)
	if err != nil {
		return nil, err
	}

	return tree.New([]tree.File{
		tree.Plain(filepath.Base(program), binary, true),
		tree.Plain("LICENSE", own, false),
		tree.Plain("THIRD-PARTY.txt", others, false),
	})
}

// linkedLicences returns the licences of Go and of every module that the program links.
func linkedLicences(env []string) ([]byte, error) {
	const moduleAndFolder = `{{if .Standard}}Go {{.Root}}` +
		`{{else if not .Module.Main}}{{.Module.Path}} {{.Module.Dir}}{{end}}`
	listed, err := goTool(env, "list", "-deps", "-f", moduleAndFolder, "./cmd/knack")
	if err != nil {
		return nil, err
	}

	var all []byte
	for _, line := range slices.Compact(slices.Sorted(strings.Lines(string(listed)))) {
		module, dir, _ := strings.Cut(strings.TrimSpace(line), " ")
		entries, _ := os.ReadDir(dir) // the line for one of knack's own packages is blank
		for _, entry := range entries {
			if entry.IsDir() || !isLicence(entry.Name()) {
				continue
			}
			content, err := os.ReadFile(filepath.Join(dir, entry.Name()))
			if err != nil {
				return nil, err
			}
			all = fmt.Appendf(all, "==== %s: %s\n\n%s\n", module, entry.Name(), content)
		}
	}
	return all, nil
}

func isLicence(fileName string) bool {
	name := strings.ToUpper(fileName)
	return strings.Contains(name, "LICEN") || strings.HasPrefix(name, "NOTICE") || strings.HasPrefix(name, "COPYING")
}
