package main

import (
	"fmt"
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

	"github.com/flotilla-dev/flotilla/hack/image"
)

// images writes an archive for each Linux platform, or pushes one index of them all.
func (r release) images(reference string, push bool) error {
	tag, err := name.NewTag(reference)
	if err != nil {
		return err
	}
	if push && !strings.Contains(reference, "/") {
		return fmt.Errorf("%q names no registry: set IMAGE=REGISTRY/REPOSITORY:TAG", reference)
	}
	index := mutate.IndexMediaType(empty.Index, types.DockerManifestList)
	for _, arch := range r.archs["linux"] {
		img, err := r.image(arch)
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

func (r release) image(arch string) (v1.Image, error) {
	binary, err := r.compile("linux", arch)
	if err != nil {
		return nil, err
	}
	return image.Flotilla(arch, binary)
}
