package render

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"time"
)

// ErrTooLarge is the error for a file that is larger than its reader has room for.
var ErrTooLarge = errors.New("it is too large")

// Files reads one tree by asking. Paths start at its root, and links are followed within it.
type Files struct {
	Ask    Ask
	Origin Origin
}

// Find returns the Path and Dir of what is at a path.
func (f Files) Find(name string) (Answer, error) { return f.ask(Stat, name) }

// ReadFile returns a file's content.
func (f Files) ReadFile(name string) ([]byte, error) {
	answer, err := f.ask(Read, name)
	if err == nil && answer.Dir {
		err = fmt.Errorf("%s is a folder", name)
	}
	return answer.Data, err
}

// ReadDir lists a folder in lexical order.
func (f Files) ReadDir(name string) ([]fs.DirEntry, error) {
	answer, err := f.ask(Read, name)
	if err == nil && !answer.Dir {
		err = fmt.Errorf("%s is not a folder", name)
	}
	entries := make([]fs.DirEntry, len(answer.Entries))
	for i, entry := range answer.Entries {
		entries[i] = fs.FileInfoToDirEntry(info{entry})
	}
	return entries, err
}

// Stat tells a file from a folder.
func (f Files) Stat(name string) (fs.FileInfo, error) {
	answer, err := f.Find(name)
	found := info{Entry{Name: path.Base(name)}}
	if answer.Dir {
		found.entry.Type = fs.ModeDir
	}
	return found, err
}

// Open makes Files an fs.FS for helpers that only list and stat. Files are read whole, by ReadFile.
func (Files) Open(name string) (fs.File, error) {
	return nil, &fs.PathError{Op: "open", Path: name, Err: errors.ErrUnsupported}
}

func (f Files) ask(op Op, name string) (Answer, error) {
	answer := f.Ask(Question{Op: op, Origin: f.Origin, Name: name})
	if answer.Missing {
		return answer, fmt.Errorf("%s: %w", name, fs.ErrNotExist)
	}
	if answer.TooLarge {
		return answer, fmt.Errorf("%s: %w", name, ErrTooLarge)
	}
	if answer.Err != "" {
		return answer, fmt.Errorf("%s: %s", name, answer.Err)
	}
	return answer, nil
}

type info struct{ entry Entry }

func (i info) Name() string      { return i.entry.Name }
func (i info) Mode() fs.FileMode { return i.entry.Type }
func (i info) IsDir() bool       { return i.entry.Type.IsDir() }
func (info) Size() int64         { return 0 }
func (info) ModTime() time.Time  { return time.Time{} }
func (info) Sys() any            { return nil }
