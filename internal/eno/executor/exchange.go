// Package executor is the part of a synthesis that runs inside its pod, in three containers, one after another:
//
//   - Install copies this program to a volume, since a synthesizer's image holds nothing of ours.
//   - Run, in the synthesizer's image and with no credential at all, feeds it and keeps what it writes.
//   - Deliver, which alone has a token, puts that into the Secret that the input came from.
package executor

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"io"
)

// The keys of a synthesis' Secret, which are also the names of the files in its pod.
const (
	// InputKey holds the synthesizer's standard input, packed.
	InputKey = "input"
	// OutputKey holds its standard output, packed.
	OutputKey = "output"
	// FailureKey holds, in place of the output, why there is none.
	FailureKey = "failure"
)

const (
	// maxStream limits the input and the output.
	maxStream = 16 << 20
	// maxPacked is what fits into a Secret.
	maxPacked = 1 << 20
)

var errTooLarge = fmt.Errorf("larger than the limit of %d MiB", maxStream>>20)

// Pack compresses a stream for its way through a Secret.
func Pack(stream []byte) ([]byte, error) {
	if len(stream) > maxStream {
		return nil, errTooLarge
	}
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	if _, err := w.Write(stream); err != nil {
		return nil, err
	}
	if err := w.Close(); err != nil {
		return nil, err
	}
	if packed.Len() > maxPacked {
		return nil, fmt.Errorf("larger, when compressed, than the limit of %d MiB", maxPacked>>20)
	}
	return packed.Bytes(), nil
}

// Unpack reverses Pack. It checks the limit again, as the synthesizer could have written packed itself.
func Unpack(packed []byte) ([]byte, error) {
	r, err := gzip.NewReader(bytes.NewReader(packed))
	if err != nil {
		return nil, err
	}
	return readAll(r, maxStream, errTooLarge)
}

func readAll(r io.Reader, limit int64, tooLarge error) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(r, limit+1))
	if int64(len(data)) > limit {
		return nil, tooLarge
	}
	return data, err
}
