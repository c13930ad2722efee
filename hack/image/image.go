// Package image assembles container images from files, with no daemon and no base image.
package image

import (
	"archive/tar"
	"bytes"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	v1 "github.com/google/go-containerregistry/pkg/v1"
	"github.com/google/go-containerregistry/pkg/v1/empty"
	"github.com/google/go-containerregistry/pkg/v1/mutate"
	"github.com/google/go-containerregistry/pkg/v1/tarball"
)

// A File is a regular file, or a symbolic link if Link is set.
type File struct {
	Data       []byte
	Executable bool
	Link       string
}

// Files are keyed by absolute path.
type Files map[string]File

// New returns a Linux image with one layer for each set of files, and a /tmp that
// anyone may write to. The same input always gives the same digest.
func New(arch string, config v1.Config, layers ...Files) (v1.Image, error) {
	img, err := mutate.ConfigFile(empty.Image, &v1.ConfigFile{
		OS: "linux", Architecture: arch, Config: config, RootFS: v1.RootFS{Type: "layers"},
	})
	if err != nil {
		return nil, err
	}
	for _, files := range layers {
		archive, err := files.archive()
		if err != nil {
			return nil, err
		}
		open := func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(archive)), nil }
		layer, err := tarball.LayerFromOpener(open, tarball.WithCompressedCaching)
		if err != nil {
			return nil, err
		}
		if img, err = mutate.AppendLayers(img, layer); err != nil {
			return nil, err
		}
	}
	return img, nil
}

func (files Files) archive() ([]byte, error) {
	headers := map[string]tar.Header{"/tmp": {Typeflag: tar.TypeDir, Mode: 0o1777}}
	for name, file := range files {
		for dir := path.Dir(name); len(dir) > 1 && dir != "/tmp"; dir = path.Dir(dir) {
			headers[dir] = tar.Header{Typeflag: tar.TypeDir, Mode: 0o755}
		}
		headers[name] = file.header()
	}
	var out bytes.Buffer
	w := tar.NewWriter(&out)
	for _, name := range slices.Sorted(maps.Keys(headers)) {
		header := headers[name]
		header.Name = strings.TrimPrefix(name, "/")
		if err := w.WriteHeader(&header); err != nil {
			return nil, err
		}
		if _, err := w.Write(files[name].Data); err != nil {
			return nil, err
		}
	}
	err := w.Close()
	return out.Bytes(), err
}

func (f File) header() tar.Header {
	switch {
	case f.Link != "":
		return tar.Header{Typeflag: tar.TypeSymlink, Mode: 0o777, Linkname: f.Link}
	case f.Executable:
		return tar.Header{Mode: 0o755, Size: int64(len(f.Data))}
	default:
		return tar.Header{Mode: 0o644, Size: int64(len(f.Data))}
	}
}
