package repository

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"io"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/packfile"

	"github.com/flotilla-dev/flotilla/internal/gitops/tree"
)

// unpacker reads one pack.
type unpacker struct {
	*objects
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
	data   []byte
}

func (o *objects) unpack(pack io.Reader, limit int64) error {
	if o.stored == nil {
		o.stored, o.folders = map[plumbing.Hash]stored{}, map[plumbing.Hash]*tree.Node{}
	}
	u := unpacker{objects: o, limit: limit, left: limit, atOffset: map[int64]plumbing.Hash{}, waiting: map[base][]delta{}}
	scanner := packfile.NewScanner(pack)
	_, count, err := scanner.Header()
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
	var data bytes.Buffer
	if _, _, err := scanner.NextObject(&data); err != nil {
		return err
	}
	if !header.Type.IsDelta() {
		return u.add(header.Offset, header.Type, data.Bytes())
	}
	d, from := delta{header.Offset, data.Bytes()}, base{header.Reference, header.OffsetReference}
	hash := from.hash
	if header.Type == plumbing.OFSDeltaObject {
		hash = u.atOffset[from.offset]
	}
	if original, ok := u.stored[hash]; ok {
		return u.patch(original, d)
	}
	u.waiting[from] = append(u.waiting[from], d)
	return nil
}

func (u *unpacker) spend(size uint64) error {
	if size > tree.MaxFileBytes {
		return fmt.Errorf("the repository holds a file larger than %d MiB", tree.MaxFileBytes>>20)
	}
	if u.left -= max(int64(size), 1024); u.left < 0 {
		return fmt.Errorf("the repository unpacks to more than %d MiB", u.limit>>20)
	}
	return nil
}

func (u *unpacker) patch(original stored, d delta) error {
	// A delta starts with the sizes of its base and of its result.
	_, n := binary.Uvarint(d.data)
	size, _ := binary.Uvarint(d.data[max(n, 0):])
	if err := u.spend(size); err != nil {
		return err
	}
	data, err := original.blob.Bytes()
	if err == nil {
		data, err = packfile.PatchDelta(data, d.data)
	}
	if err != nil {
		return err
	}
	return u.add(d.offset, original.kind, data)
}

func (u *unpacker) add(offset int64, kind plumbing.ObjectType, data []byte) error {
	hash := plumbing.ComputeHash(kind, data)
	if _, ok := u.stored[hash]; !ok {
		blob, err := u.spool.Add(data)
		if err != nil {
			return err
		}
		u.stored[hash] = stored{kind, blob}
	}
	u.atOffset[offset] = hash
	for _, name := range []base{{hash: hash}, {offset: offset}} {
		deltas := u.waiting[name]
		delete(u.waiting, name)
		for _, d := range deltas {
			if err := u.patch(u.stored[hash], d); err != nil {
				return err
			}
		}
	}
	return nil
}
