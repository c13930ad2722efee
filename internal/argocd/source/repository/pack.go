package repository

import (
	"bytes"
	"context"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"
)

// unpacker reads one pack.
type unpacker struct {
	*objects
	// reserve makes room for the largest object so far.
	reserve     func(bytes int64) error
	limit, left int64
	atOffset    map[int64]plumbing.Hash
	// A delta may come before its base, which it names by hash or, if that is such a delta too, by offset.
	waiting map[base][]delta
}

type base struct {
	hash   plumbing.Hash
	offset int64
}

type delta struct {
	offset int64
	data   Blob
}

func (o *objects) unpack(ctx context.Context, pack io.Reader, limit int64, memory *reservation) error {
	if o.stored == nil {
		o.stored, o.folders = map[plumbing.Hash]stored{}, map[plumbing.Hash]*Node{}
	}
	u := unpacker{objects: o, limit: limit, left: limit, atOffset: map[int64]plumbing.Hash{}, waiting: map[base][]delta{}}
	scanner := packfile.NewScanner(pack)
	_, count, err := scanner.Header()
	index := int64(count) * objectBytes
	u.reserve = func(bytes int64) error { return memory.grow(ctx, index+bytes) }
	if err == nil {
		err = o.fits(index)
	}
	for ; err == nil && count > 0; count-- {
		err = u.next(scanner)
	}
	if err == nil {
		_, err = scanner.Checksum()
	}
	return err
}

func (u *unpacker) next(scanner *packfile.Scanner) error {
	header, err := scanner.NextObjectHeader()
	if err != nil {
		return err
	}
	if err := u.spend(uint64(max(header.Length, 0))); err != nil {
		return err
	}
	if err := u.reserve(header.Length); err != nil {
		return err
	}
	data := bytes.NewBuffer(make([]byte, 0, max(header.Length, 0)+bytes.MinRead))
	if _, _, err := scanner.NextObject(data); err != nil {
		return err
	}
	if !header.Type.IsDelta() {
		return u.add(header.Offset, header.Type, data.Bytes())
	}
	from := base{header.Reference, header.OffsetReference}
	hash := from.hash
	if header.Type == plumbing.OFSDeltaObject {
		hash = u.atOffset[from.offset]
	}
	if original, ok := u.stored[hash]; ok {
		return u.patch(original, header.Offset, data.Bytes())
	}
	waiting, err := u.spool.Add(data.Bytes())
	u.waiting[from] = append(u.waiting[from], delta{header.Offset, waiting})
	return err
}

func (u *unpacker) spend(size uint64) error {
	if size > maxBlobBytes {
		return fmt.Errorf("the repository holds a file larger than %d MiB", maxBlobBytes>>20)
	}
	if u.left -= max(int64(size), 1024); u.left < 0 {
		return fmt.Errorf("the repository unpacks to more than %d MiB", u.limit>>20)
	}
	return nil
}

func (u *unpacker) patch(original stored, offset int64, change []byte) error {
	// A delta starts with the sizes of its base and of its result.
	_, n := binary.Uvarint(change)
	size, _ := binary.Uvarint(change[max(n, 0):])
	if err := u.spend(size); err != nil {
		return err
	}
	if err := u.reserve(int64(len(change)) + original.blob.Size() + 2*int64(size)); err != nil { //nolint:gosec // spend has bounded it
		return err
	}
	data, err := original.blob.Bytes()
	if err == nil {
		data, err = packfile.PatchDelta(data, change)
	}
	if err != nil {
		return err
	}
	return u.add(offset, original.kind, data)
}

func (u *unpacker) add(offset int64, kind plumbing.ObjectType, data []byte) error {
	hash := plumbing.ComputeHash(kind, data)
	if _, ok := u.stored[hash]; !ok {
		blob, err := u.spool.Add(data)
		if err != nil {
			return err
		}
		u.stored[hash] = stored{kind, blob}
		u.memory.Add(objectBytes)
	}
	u.atOffset[offset] = hash
	for _, name := range []base{{hash: hash}, {offset: offset}} {
		deltas := u.waiting[name]
		delete(u.waiting, name)
		for _, d := range deltas {
			change, err := d.data.Bytes()
			if err == nil {
				err = u.patch(u.stored[hash], d.offset, change)
			}
			if err != nil {
				return err
			}
		}
	}
	return nil
}
