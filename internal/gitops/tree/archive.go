package tree

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
)

// Unpack reads a tar archive, compressed or not, whose files may cost up to limit bytes.
func (s *Spool) Unpack(archive []byte, limit int64) (*Node, error) {
	var stream io.Reader = bytes.NewReader(archive)
	if unzipped, err := gzip.NewReader(bytes.NewReader(archive)); err == nil {
		stream = unzipped
	}
	root, reader, left := folder(), tar.NewReader(stream), limit
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return root, nil
		}
		if err != nil {
			return nil, fmt.Errorf("reading the archive: %w", err)
		}
		if left -= max(header.Size, minCost) + 256*int64(strings.Count(header.Name, "/")); left < 0 {
			return nil, fmt.Errorf("the archive unpacks to more than %d MiB", limit>>20)
		}
		if err := s.unpackEntry(root, header, reader); err != nil {
			return nil, fmt.Errorf("%.200s in the archive: %w", header.Name, err)
		}
	}
}

func (s *Spool) unpackEntry(root *Node, header *tar.Header, content io.Reader) (err error) {
	node, data := &Node{}, []byte(header.Linkname)
	switch header.Typeflag {
	case tar.TypeDir, tar.TypeXGlobalHeader:
		return nil
	case tar.TypeSymlink:
		node.Type = fs.ModeSymlink
	case tar.TypeReg:
		if header.Size > MaxFileBytes {
			return fmt.Errorf("it is larger than %d MiB", MaxFileBytes>>20)
		}
		if data, err = io.ReadAll(content); err != nil {
			return err
		}
	default:
		return errors.New("it is not a file, a folder or a symbolic link")
	}
	if node.Content, err = s.Add(data); err != nil {
		return err
	}
	return root.insert(path.Clean(strings.ReplaceAll(header.Name, `\`, "/")), node)
}

func (n *Node) insert(name string, node *Node) error {
	if !fs.ValidPath(name) || name == "." {
		return errOutside
	}
	steps := strings.Split(name, "/")
	for _, step := range steps[:len(steps)-1] {
		if n.Children[step] == nil {
			n.Children[step] = folder()
		}
		if n = n.Children[step]; n.Type != fs.ModeDir {
			return fmt.Errorf("%s is not a folder", step)
		}
	}
	n.Children[steps[len(steps)-1]] = node
	return nil
}

func folder() *Node { return &Node{Type: fs.ModeDir, Children: map[string]*Node{}} }
