package repository

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"io/fs"
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/test/testbed/bounded"
)

// archive leaves the entries' contents out, so a large size costs nothing.
func archive(headers ...tar.Header) []byte {
	var data bytes.Buffer
	writer := tar.NewWriter(&data)
	for _, header := range headers {
		_ = writer.WriteHeader(&header)
	}
	_ = writer.Close()
	return data.Bytes()
}

// FuzzUnpack checks that no name in a tree leads out of it.
func FuzzUnpack(f *testing.F) {
	f.Add(archive(tar.Header{Name: "a/b"}, tar.Header{Name: "c", Typeflag: tar.TypeSymlink, Linkname: "../x"}), "a/../../b")
	f.Add(archive(tar.Header{Name: "a"}, tar.Header{Name: "a/b"}), `a\..\..\b`)
	f.Fuzz(func(t *testing.T, data []byte, name string) {
		var check func(*Node)
		check = func(node *Node) {
			for name, child := range node.Children {
				if !fs.ValidPath(name) || name == "." || strings.ContainsAny(name, `/\`) {
					t.Errorf("an entry is named %q", name)
				}
				check(child)
			}
		}
		for _, data := range [][]byte{data, archive(tar.Header{Name: name, Typeflag: tar.TypeReg})} {
			var spool Spool
			if root, err := spool.Unpack(bytes.NewReader(data), 1<<20); err == nil {
				check(root)
			}
			_ = spool.file.Close()
		}
	})
}

func TestHostileArchivesAreRefusedWithinBounds(t *testing.T) {
	var many bytes.Buffer
	zipper := gzip.NewWriter(&many)
	entry := archive(tar.Header{Name: "a/", Typeflag: tar.TypeDir})[:512]
	for range 60_000 {
		_, _ = zipper.Write(entry)
	}
	_ = zipper.Close()
	for want, data := range map[string][]byte{
		"larger than 100 MiB":          archive(tar.Header{Name: "a", Size: maxBlobBytes + 1}),
		"unpacks to more than 200 MiB": archive(tar.Header{Name: "a", Size: 1 << 60}),
		"more than 200 MiB":            many.Bytes(),
	} {
		bounded.Run(t, func() {
			if _, err := new(Spool).Unpack(bytes.NewReader(data), 200<<20); err == nil || !strings.Contains(err.Error(), want) {
				t.Errorf("got %v, want %q", err, want)
			}
		})
	}
}
