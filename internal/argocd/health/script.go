package health

import (
	"strings"
	"time"

	"github.com/flotilla-dev/flotilla/internal/argocd/confine"
	"github.com/flotilla-dev/flotilla/internal/manifest"
)

// A language is one in which users write rules. Its name is also the extension of its files.
type language struct {
	name    string
	compile func(name, text string) (program, error)
}

type program func(obj map[string]any, limit time.Duration) (verdict, error)

// script is a user's compiled rule, or the reason why it cannot run.
type script struct {
	language string
	// source is the rule's name, and from the second line on its text.
	source string
	call   program
	err    error
}

func (l language) script(name string, saved []byte) *script {
	text := string(manifest.Text(saved))
	call, err := l.compile(name, text)
	return &script{language: l.name, source: name + "\n" + text, call: call, err: err}
}

func (l language) confined() confine.Language {
	return confine.Language{Name: l.name, Compile: func(source string) (confine.Program, error) {
		name, text, _ := strings.Cut(source, "\n")
		call, err := l.compile(name, text)
		// The pool measures CPU, which a busy machine does not run up.
		return func(obj map[string]any) (any, error) { return call(obj, time.Hour) }, err
	}}
}

func (s *script) run(obj map[string]any, pool *confine.Pool) (result verdict) {
	err := s.err
	if err == nil && pool != nil {
		err = pool.Run(s.language, s.source, obj, &result)
	} else if err == nil {
		result, err = s.call(obj, maxTime)
	}
	if err != nil {
		return Unknown.because("health script: %v", err)
	}
	return result
}
