package repository

import (
	"errors"
	"fmt"
	"io/fs"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/filemode"
	"github.com/go-git/go-git/v5/plumbing/object"

	"github.com/flotilla-dev/flotilla/internal/limit"
)

const (
	maxDepth = 256
	// maxRecordBytes bounds a commit, a tag or the listing of one folder.
	maxRecordBytes = 8 << 20
)

var errIncomplete = errors.New("the server sent only a part of the commit")

// objects holds a Git repository's objects. They are named by their content, so those of an interrupted fetch do no
// harm, and a commit is only handed out once everything under it is here.
type objects struct {
	mu      sync.Mutex // held for a whole fetch; readers use trees and do not need it
	spool   *Spool
	stored  map[plumbing.Hash]stored
	folders map[plumbing.Hash]*Node
	last    plumbing.Hash   // the commit last checked out
	history []plumbing.Hash // tips whose whole history is here

	memory    atomic.Int64
	maxMemory int64
}

// fits refuses to let the index grow past its share of the replica's memory.
func (o *objects) fits(more int64) error {
	if o.memory.Load()+more > o.maxMemory {
		return fmt.Errorf("%w: the repository has more files than %d MiB can index; raise the replica's memory limit", limit.ErrMemory, o.maxMemory>>20)
	}
	return nil
}

type stored struct {
	kind plumbing.ObjectType
	blob Blob
}

// checkout returns the files of a commit, or of the commit that a tag object names.
func (o *objects) checkout(hash plumbing.Hash) (*Node, error) {
	if o.stored[hash].kind == plumbing.TagObject {
		var tag object.Tag
		if err := o.decode(hash, &tag); err != nil {
			return nil, err
		}
		hash = tag.Target
	}
	if o.stored[hash].kind != plumbing.CommitObject {
		return nil, fmt.Errorf("commit %s is not in the repository", hash)
	}
	var commit object.Commit
	if err := o.decode(hash, &commit); err != nil {
		return nil, err
	}
	root, err := o.folder(commit.TreeHash, 0)
	if err == nil {
		o.last = hash
	}
	return root, err
}

func (o *objects) folder(hash plumbing.Hash, depth int) (*Node, error) {
	if node, ok := o.folders[hash]; ok {
		return node, nil
	}
	if depth > maxDepth {
		return nil, fmt.Errorf("folders are nested more than %d deep", maxDepth)
	}
	var listing object.Tree
	if err := o.decode(hash, &listing); err != nil {
		return nil, err
	}
	o.memory.Add(int64(len(listing.Entries))*entryBytes + o.stored[hash].blob.Size())
	if err := o.fits(0); err != nil {
		return nil, err
	}
	node := &Node{Type: fs.ModeDir, Children: make(map[string]*Node, len(listing.Entries))}
	for _, entry := range listing.Entries {
		if entry.Name == "." || entry.Name == ".." || strings.Contains(entry.Name, "/") {
			return nil, fmt.Errorf("the repository holds an entry named %q", entry.Name)
		}
		child, err := o.entry(entry, depth)
		if err != nil {
			return nil, err
		}
		node.Children[entry.Name] = child
	}
	o.folders[hash] = node
	return node, nil
}

func (o *objects) entry(entry object.TreeEntry, depth int) (*Node, error) {
	switch file, ok := o.stored[entry.Hash]; {
	case entry.Mode == filemode.Dir:
		return o.folder(entry.Hash, depth+1)
	case entry.Mode == filemode.Submodule:
		return &Node{Type: submodule}, nil
	case !ok:
		return nil, errIncomplete
	case entry.Mode == filemode.Symlink:
		return &Node{Type: fs.ModeSymlink, Content: file.blob}, nil
	default:
		return &Node{Content: file.blob}, nil
	}
}

func (o *objects) decode(hash plumbing.Hash, into object.Object) error {
	found, ok := o.stored[hash]
	if !ok {
		return errIncomplete
	}
	if found.blob.Size() > maxRecordBytes {
		return fmt.Errorf("the repository holds a %s larger than %d MiB", found.kind, maxRecordBytes>>20)
	}
	data, err := found.blob.Bytes()
	if err != nil {
		return err
	}
	encoded := &plumbing.MemoryObject{}
	encoded.SetType(found.kind)
	_, _ = encoded.Write(data) // to memory
	return into.Decode(encoded)
}

func (o *objects) commitsStartingWith(prefix string) (commits []string) {
	for hash, found := range o.stored {
		if found.kind == plumbing.CommitObject && strings.HasPrefix(hash.String(), prefix) {
			commits = append(commits, hash.String())
		}
	}
	return commits
}
