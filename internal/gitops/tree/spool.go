package tree

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"sync"
	"sync/atomic"
)

// MaxFileBytes is the size of the largest file.
const MaxFileBytes = 100 << 20

// minCost charges each blob for the memory that indexes it, so that one budget bounds both disk and memory.
const minCost = 4096

// ErrStorage marks a failure of the local disk.
var ErrStorage = errors.New("the source cache failed")

// Spool keeps contents on disk, in one file that only grows. The file has no name: it goes when the last tree that
// uses it is collected, so eviction cannot pull files from under a render, and a crash leaves nothing behind.
type Spool struct {
	mu        sync.Mutex
	file      *os.File
	end, cost atomic.Int64
}

// Blob is a content in a Spool.
type Blob struct {
	Digest       [sha256.Size]byte
	file         *os.File
	offset, size int64
}

// Cost is what the spool counts for in a cache's budget, in bytes.
func (s *Spool) Cost() int64 { return s.cost.Load() }

// Add stores a content.
func (s *Spool) Add(data []byte) (Blob, error) {
	file, err := s.open()
	if err != nil {
		return Blob{}, fmt.Errorf("%w: %w", ErrStorage, err)
	}
	size := int64(len(data))
	s.cost.Add(max(size, minCost))
	blob := Blob{Digest: sha256.Sum256(data), file: file, offset: s.end.Add(size) - size, size: size}
	if _, err := file.WriteAt(data, blob.offset); err != nil {
		return Blob{}, fmt.Errorf("%w: %w", ErrStorage, err)
	}
	return blob, nil
}

func (s *Spool) open() (*os.File, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		file, err := os.CreateTemp("", "flotilla-source-")
		if err != nil {
			return nil, err
		}
		_ = os.Remove(file.Name()) // Windows refuses, and leaves the file to the temporary folder's own cleanup
		s.file = file
	}
	return s.file, nil
}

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
