package main

import (
	"archive/tar"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"

	"helm.sh/helm/v4/pkg/chart/v2/loader"
	chartutil "helm.sh/helm/v4/pkg/chart/v2/util"
)

// pack adds the binaries' archives and the chart to the images, and then the checksums of all.
func (r release) pack() error {
	for system, archs := range r.archs {
		for _, arch := range archs {
			binary, err := r.compile(system, arch)
			if err != nil {
				return err
			}
			name := filepath.Join(dist, fmt.Sprintf("flotilla_%s_%s_%s.tar.gz", r.version, system, arch))
			if err := errors.Join(archive(name, binary, "LICENSE"), os.RemoveAll(filepath.Dir(binary))); err != nil {
				return err
			}
		}
	}
	chart, err := loader.LoadDir("charts/flotilla")
	if err != nil {
		return err
	}
	chart.Metadata.Version, chart.Metadata.AppVersion = r.version, r.version
	if _, err := chartutil.Save(chart, dist); err != nil {
		return err
	}
	return checksums()
}

func archive(name string, paths ...string) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	zipped := gzip.NewWriter(file)
	out := tar.NewWriter(zipped)
	for _, path := range paths {
		err = errors.Join(err, add(out, path))
	}
	return errors.Join(err, out.Close(), zipped.Close(), file.Close())
}

func add(out *tar.Writer, path string) error {
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	data, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	if err := out.WriteHeader(&tar.Header{Name: info.Name(), Mode: int64(info.Mode().Perm()), Size: info.Size(), ModTime: info.ModTime()}); err != nil {
		return err
	}
	_, err = out.Write(data)
	return err
}

// checksums writes the format that `sha256sum -c` and `shasum -c` read.
func checksums() error {
	paths, err := filepath.Glob(filepath.Join(dist, "flotilla*"))
	if err != nil {
		return err
	}
	var sums []byte
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(data), filepath.Base(path))
	}
	fmt.Print(string(sums))
	return os.WriteFile(filepath.Join(dist, "SHA256SUMS"), sums, 0o644)
}
