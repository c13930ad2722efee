package repository

import (
	"context"
	"io"

	"github.com/flotilla-dev/flotilla/internal/limit"
)

// What the index of a repository keeps in memory for each of its objects, and for each entry of a folder.
const (
	objectBytes = 200
	entryBytes  = 200
)

// unreservedBytes is too little to queue for.
const unreservedBytes = 1 << 20

// A reservation is the memory of one lookup or fetch, which learns what it needs as it reads.
type reservation struct {
	memory   *limit.Memory
	owner    string
	bytes    int64
	giveBack func()
}

func (r *remote) reservation() *reservation {
	return &reservation{memory: r.store.options.Memory, owner: Identity(r.url)}
}

// grow gives back what it holds before it waits for more, so that two fetches never wait for each other.
func (r *reservation) grow(ctx context.Context, bytes int64) (err error) {
	if bytes <= max(r.bytes, unreservedBytes) {
		return nil
	}
	r.release()
	if r.giveBack, err = r.memory.Reserve(ctx, r.owner, bytes); err == nil {
		r.bytes = bytes
	}
	return err
}

func (r *reservation) release() {
	if r.giveBack != nil {
		r.giveBack()
	}
	r.giveBack, r.bytes = nil, 0
}

// reservingReader keeps a reservation at a multiple of what has been read, for a parser that keeps it all.
type reservingReader struct {
	io.Reader
	ctx          context.Context
	reservation  *reservation
	factor, read int64
}

func (r *reservingReader) Read(into []byte) (int, error) {
	if needed := r.factor * r.read; needed > r.reservation.bytes {
		if err := r.reservation.grow(r.ctx, needed+needed/4); err != nil {
			return 0, err
		}
	}
	n, err := r.Reader.Read(into)
	r.read += int64(n)
	return n, err
}
