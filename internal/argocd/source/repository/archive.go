package repository

import (
	"archive/tar"
	"bufio"
	"compress/gzip"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"
)

// Unpack reads a tar archive, compressed or not, whose files may cost up to limit bytes.
func (s *Spool) Unpack(archive io.Reader, limit int64) (_ *Node, err error) {
	buffered := bufio.NewReader(archive)
	archive = buffered
	if magic, _ := buffered.Peek(2); string(magic) == "\x1f\x8b" {
		if archive, err = gzip.NewReader(buffered); err != nil {
			return nil, fmt.Errorf("reading the archive: %w", err)
		}
	}
	root, reader, left := folder(), tar.NewReader(archive), limit
	for {
		header, err := reader.Next()
		if errors.Is(err, io.EOF) {
			return root, nil
		}
		if err != nil {
			return nil, fmt.Errorf("reading the archive: %w", err)
		}
		name := path.Clean(strings.ReplaceAll(header.Name, `\`, "/"))
		folders := root.missingFolders(name)
		s.entries.Add(1 + folders)
		if left -= max(header.Size, minCost) + folders*minCost + int64(len(name))*(minCost/nodeBytes); left < 0 || header.Size > limit {
			return nil, fmt.Errorf("the archive unpacks to more than %d MiB", limit>>20)
		}
		if err := s.unpackEntry(root, name, header, reader); err != nil {
			return nil, fmt.Errorf("%.200s in the archive: %w", header.Name, err)
		}
	}
}

func (s *Spool) unpackEntry(root *Node, name string, header *tar.Header, content io.Reader) (err error) {
	node := &Node{}
	switch header.Typeflag {
	case tar.TypeDir, tar.TypeXGlobalHeader:
		return nil
	case tar.TypeSymlink:
		node.Type = fs.ModeSymlink
		node.Content, err = s.Add([]byte(header.Linkname))
	case tar.TypeReg:
		if header.Size > maxBlobBytes {
			return fmt.Errorf("it is larger than %d MiB", maxBlobBytes>>20)
		}
		node.Content, err = s.add(content, header.Size)
	default:
		return errors.New("it is not a file, a folder or a symbolic link")
	}
	if err != nil {
		return err
	}
	return root.insert(name, node)
}

func (n *Node) missingFolders(name string) (count int64) {
	for step := range strings.SplitSeq(path.Dir(name), "/") {
		if n != nil && step != "." {
			n = n.Children[step]
		}
		if n == nil {
			count++
		}
	}
	return count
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
