// Command image builds Flotilla's container image, as archives or into a registry.
package main

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/google/go-containerregistry/pkg/authn"
	"github.com/google/go-containerregistry/pkg/name"
	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/remote"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
	"github.com/google/go-containerregistry/pkg/v1/types"

	"github.com/flotilla-dev/flotilla/internal/image"
)

const dist = "dist"

func main() {
	reference := flag.String("image", "", "the image's name and tag")
	platforms := flag.String("platforms", "linux/amd64,linux/arm64", "the platforms to build for")
	push := flag.Bool("push", false, "push to the image's registry instead of writing archives to "+dist)
	flag.Parse()
	if err := run(*reference, *platforms, *push); err != nil {
		fmt.Fprintln(os.Stderr, "image:", err)
		os.Exit(1)
	}
}

func run(reference, platforms string, push bool) error {
	tag, err := name.NewTag(reference)
	if err != nil {
		return err
	}
	if push && !strings.Contains(reference, "/") {
		return fmt.Errorf("%q names no registry: set IMAGE=REGISTRY/REPOSITORY:TAG", reference)
	}
	archs, err := architectures(platforms)
	if err != nil {
		return err
	}
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, arch := range archs {
		img, err := build(arch)
		if err != nil {
			return err
		}
		if push {
			platform := v1.Descriptor{Platform: &v1.Platform{OS: "linux", Architecture: arch}}
			index = mutate.AppendManifests(index, mutate.IndexAddendum{Add: img, Descriptor: platform})
			continue
		}
		archive := filepath.Join(dist, "flotilla-linux-"+arch+".tar")
		if err := tarball.WriteToFile(archive, tag, img); err != nil {
			return err
		}
		fmt.Printf("Wrote %s to %s\n", reference, archive)
	}
	if !push {
		return nil
	}
	if err := remote.WriteIndex(tag, index, remote.WithAuthFromKeychain(authn.DefaultKeychain)); err != nil {
		return err
	}
	digest, err := index.Digest()
	fmt.Printf("Pushed %s@%s\n", reference, digest)
	return err
}

func architectures(platforms string) ([]string, error) {
	var archs []string
	for platform := range strings.FieldsSeq(strings.ReplaceAll(platforms, ",", " ")) {
		if platform != "linux/amd64" && platform != "linux/arm64" {
			return nil, fmt.Errorf("platform %q is neither linux/amd64 nor linux/arm64", platform)
		}
		archs = append(archs, strings.TrimPrefix(platform, "linux/"))
	}
	if len(archs) == 0 {
		return nil, errors.New("no platform is named")
	}
	return archs, nil
}

func build(arch string) (v1.Image, error) {
	fmt.Printf("Compiling for linux/%s\n", arch)
	binary := filepath.Join(dist, "linux-"+arch, "flotilla")
	cmd := exec.Command("go", "build", "-ldflags=-s -w", "-o", binary, "./cmd/flotilla")
	cmd.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS=linux", "GOARCH="+arch)
	cmd.Stdout, cmd.Stderr = os.Stdout, os.Stderr
	if err := cmd.Run(); err != nil {
		return nil, fmt.Errorf("go build: %w", err)
	}
	return image.Flotilla(arch, binary)
}
