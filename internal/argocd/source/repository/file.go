package repository

import (
	"crypto/sha256"
	"fmt"
	"io"
	"os"
)

// saveBlob stores a stream of unknown length in a file of its own, so that a download takes no memory however large or
// slow it is. Like a Spool's, the file has no name.
func saveBlob(content io.Reader, limit int64) (Blob, error) {
	file, err := temporaryFile()
	if err != nil {
		return Blob{}, err
	}
	blob := Blob{file: file}
	if err = blob.fill(io.LimitReader(content, limit+1)); err == nil && blob.size > limit {
		err = fmt.Errorf("the answer is larger than %d MiB", limit>>20)
	}
	if err != nil {
		blob.Discard()
		return Blob{}, err
	}
	return blob, nil
}

// Discard frees the disk space of a Blob from saveBlob, without waiting for the collector.
func (b Blob) Discard() { _ = b.file.Close() }

func temporaryFile() (*os.File, error) {
	file, err := os.CreateTemp("", "flotilla-source-")
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrStorage, err)
	}
	_ = os.Remove(file.Name()) // Windows refuses, and leaves the file to the temporary folder's own cleanup
	return file, nil
}

func (b *Blob) fill(content io.Reader) (err error) {
	hash := sha256.New()
	b.size, err = io.Copy(io.MultiWriter(storage{io.NewOffsetWriter(b.file, b.offset)}, hash), content)
	hash.Sum(b.Digest[:0])
	return err
}

// storage tells the disk's errors from those of the stream that is written to it.
type storage struct{ io.Writer }

func (s storage) Write(data []byte) (int, error) {
	n, err := s.Writer.Write(data)
	if err != nil {
		err = fmt.Errorf("%w: %w", ErrStorage, err)
	}
	return n, err
}
