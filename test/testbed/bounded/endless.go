package bounded

import (
	"io"
	"strings"
)

// Endless returns a reader that repeats text for ever.
func Endless(text string) io.Reader { return &endless{block: strings.Repeat(text, 1+4096/len(text))} }

type endless struct {
	block string
	at    int
}

func (e *endless) Read(into []byte) (int, error) {
	n := copy(into, e.block[e.at:])
	e.at = (e.at + n) % len(e.block)
	return n, nil
}
