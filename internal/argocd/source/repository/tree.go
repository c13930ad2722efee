package repository

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"path"
	"slices"
	"strings"
)

const maxLinks = 10

var (
	// errOutside is the error for a path or link that leaves its tree.
	errOutside   = errors.New("it is outside the repository")
	errSubmodule = errors.New("it is a Git submodule, and submodules are not supported")
)

// submodule is the Type of a Git submodule. Entering one is an error, since it must not pass for an empty folder.
const submodule = fs.ModeIrregular

// Node is a file, link, submodule or folder. Trees share nodes, so none is changed once it is in one.
type Node struct {
	Type     fs.FileMode // 0, fs.ModeSymlink, submodule or fs.ModeDir
	Content  Blob        // a file's data or a link's target
	Children map[string]*Node
}

// Names lists a folder in lexical order.
func (n *Node) Names() []string { return slices.Sorted(maps.Keys(n.Children)) }

// Find follows a path from the root n, through links, and returns the file or folder there with its real path.
func (n *Node) Find(name string) (*Node, string, error) {
	nodes, names := []*Node{n}, []string{}
	pending, links := strings.Split(name, "/"), 0
	for len(pending) > 0 {
		step := pending[0]
		pending = pending[1:]
		switch child := nodes[len(nodes)-1].Children[step]; {
		case step == "" || step == ".":
		case step == "..":
			if len(names) == 0 {
				return nil, "", errOutside
			}
			nodes, names = nodes[:len(nodes)-1], names[:len(names)-1]
		case child == nil:
			return nil, "", fs.ErrNotExist
		case child.Type == submodule:
			return nil, "", errSubmodule
		case child.Type == fs.ModeSymlink:
			if links++; links > maxLinks {
				return nil, "", fmt.Errorf("it leads through more than %d links", maxLinks)
			}
			target, err := child.target()
			if err != nil {
				return nil, "", err
			}
			pending = append(strings.Split(target, "/"), pending...)
		default:
			nodes, names = append(nodes, child), append(names, step)
		}
	}
	return nodes[len(nodes)-1], path.Clean(path.Join(names...)), nil
}

func (n *Node) target() (string, error) {
	if n.Content.size > 4096 {
		return "", errors.New("it leads through a link that is too long")
	}
	target, err := n.Content.Bytes()
	if err == nil && path.IsAbs(string(target)) {
		err = errOutside
	}
	return string(target), err
}
