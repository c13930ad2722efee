// Command dist builds what a release consists of: binaries, images, the chart and checksums.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
)

const (
	dist          = "dist"
	versionSymbol = "github.com/flotilla-dev/flotilla/internal/cli.release"
)

var (
	semanticVersion = regexp.MustCompile(`^\d+\.\d+\.\d+(-[0-9A-Za-z.-]+)?$`)
	knownPlatform   = regexp.MustCompile(`^(linux|darwin)/(amd64|arm64)$`)
)

type release struct {
	version string
	// archs are keyed by operating system.
	archs map[string][]string
}

func main() {
	version := flag.String("version", "", "the release's version, such as 1.2.3")
	reference := flag.String("image", "", "the image's name and tag")
	platforms := flag.String("platforms", "", "the platforms to build for, such as linux/amd64,darwin/arm64")
	push := flag.Bool("push", false, "push to the image's registry instead of writing archives to "+dist)
	onlyImage := flag.Bool("only-image", false, "build nothing but the image")
	flag.Parse()
	r, err := newRelease(*version, *platforms)
	if err == nil && *onlyImage && len(r.archs["linux"]) == 0 {
		err = errors.New("an image needs a Linux platform")
	}
	if err == nil {
		err = r.images(*reference, *push)
	}
	if err == nil && !*onlyImage {
		err = r.pack()
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, "dist:", err)
		os.Exit(1)
	}
}

func newRelease(version, platforms string) (release, error) {
	r := release{version: strings.TrimPrefix(version, "v"), archs: map[string][]string{}}
	if !semanticVersion.MatchString(r.version) {
		return r, fmt.Errorf("version %q is not of the form 1.2.3", version)
	}
	for platform := range strings.FieldsSeq(strings.ReplaceAll(platforms, ",", " ")) {
		parts := knownPlatform.FindStringSubmatch(platform)
		if parts == nil {
			return r, fmt.Errorf("platform %q is not linux or darwin, on amd64 or arm64", platform)
		}
		r.archs[parts[1]] = append(r.archs[parts[1]], parts[2])
	}
	if len(r.archs) == 0 {
		return r, errors.New("no platform is named")
	}
	return r, nil
}

func (r release) compile(system, arch string) (binary string, _ error) {
	fmt.Printf("Building for %s/%s\n", system, arch)
	binary = filepath.Join(dist, system+"-"+arch, "flotilla")
	cmd := exec.Command("go", "build", "-trimpath", "-ldflags=-s -w -X "+versionSymbol+"=v"+r.version, "-o", binary, "./cmd/flotilla")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+system, "GOARCH="+arch)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return "", fmt.Errorf("go build: %w", err)
	}
	return binary, nil
}
