package repository

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"sync"
	"sync/atomic"
)

// maxBlobBytes is the size of the largest file.
const maxBlobBytes = 100 << 20

const (
	// minCost is what an entry counts for, however small: each takes nodeBytes of memory.
	minCost   = 4096
	nodeBytes = 400
)

// memoryOf returns the most memory that the tree of an archive takes, given the limit on its cost.
func memoryOf(cost int64) int64 { return cost / minCost * nodeBytes }

// ErrStorage marks a failure of the local disk.
var ErrStorage = errors.New("the source cache failed")

// Spool keeps contents on disk, in one file that only grows. The file has no name: it goes when the last tree that
// uses it is collected, so eviction cannot pull files from under a render, and a crash leaves nothing behind.
type Spool struct {
	mu           sync.Mutex
	file         *os.File
	end, entries atomic.Int64
}

// Blob is a content in a Spool.
type Blob struct {
	Digest       [sha256.Size]byte
	file         *os.File
	offset, size int64
}

// Size is the spool's size on disk.
func (s *Spool) Size() int64 { return s.end.Load() }

// Memory is what the trees of the spool's archives take in memory.
func (s *Spool) Memory() int64 { return s.entries.Load() * nodeBytes }

// Add stores a content.
func (s *Spool) Add(data []byte) (Blob, error) { return s.add(bytes.NewReader(data), int64(len(data))) }

func (s *Spool) add(content io.Reader, size int64) (Blob, error) {
	file, err := s.open()
	if err != nil {
		return Blob{}, err
	}
	blob := Blob{file: file, offset: s.end.Add(size) - size}
	err = blob.fill(content)
	return blob, err
}

func (s *Spool) open() (_ *os.File, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		s.file, err = temporaryFile()
	}
	return s.file, err
}

// Reader streams the content.
func (b Blob) Reader() io.Reader { return io.NewSectionReader(b.file, b.offset, b.size) }

// Size is the content's length.
func (b Blob) Size() int64 { return b.size }

// Bytes reads the content.
func (b Blob) Bytes() ([]byte, error) {
	data := make([]byte, b.size)
	if _, err := b.file.ReadAt(data, b.offset); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrStorage, err)
	}
	return data, nil
}
