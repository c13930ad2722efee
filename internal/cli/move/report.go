package move

import (
	"fmt"
	"io"
	"strings"
	"sync"
)

// A report tells what becomes of each object, as it happens.
type report struct {
	out, problems io.Writer

	mu           sync.Mutex
	told, failed int
}

func describe(obj *object) string {
	return fmt.Sprintf("%s %s/%s", strings.ToLower(obj.Kind), obj.Namespace, obj.Name)
}

func (r *report) done(obj *object, outcome string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.told++
	fmt.Fprintln(r.out, describe(obj), outcome)
}

func (r *report) note(obj *object, text string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	fmt.Fprintf(r.problems, "%s: %s\n", describe(obj), text)
}

func (r *report) fail(obj *object, err error) {
	r.note(obj, err.Error())
	r.mu.Lock()
	defer r.mu.Unlock()
	r.told++
	r.failed++
}

func (r *report) result() error {
	switch {
	case r.failed > 0:
		return fmt.Errorf("%d of %d did not move", r.failed, r.told)
	case r.told == 0:
		fmt.Fprintln(r.problems, "There is nothing to move.")
	}
	return nil
}
