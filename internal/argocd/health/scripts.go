package health

import (
	"cmp"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"sigs.k8s.io/yaml"

	"github.com/flotilla-dev/flotilla/internal/argocd"
	"github.com/flotilla-dev/flotilla/internal/manifest"
)

const (
	combinedKey = "resource.customizations"
	perKindKey  = "resource.customizations.health."
)

// scripts finds the Lua script for a kind. Its tables are keyed by "group/Kind", or "Kind" in the core group, and
// their keys may hold wildcards.
type scripts struct {
	tables func() ([]table, error) // by precedence
	found  sync.Map                // schema.GroupKind → *script, nil where there is none
}

type table map[string]func() ([]byte, error)

func newScripts(config map[string]string, folder string) *scripts {
	return &scripts{tables: sync.OnceValues(func() ([]table, error) {
		configured, err := configTable(config)
		if err != nil || folder == "" {
			return []table{configured}, err
		}
		mounted, err := folderTable(os.DirFS(folder))
		if err != nil {
			return nil, fmt.Errorf("reading the health rules in %s: %w", folder, err)
		}
		return []table{configured, mounted}, nil
	})}
}

func (s *scripts) find(kind schema.GroupKind) *script {
	found, ok := s.found.Load(kind)
	if !ok {
		found, _ = s.found.LoadOrStore(kind, s.load(strings.TrimPrefix(kind.Group+"/"+kind.Kind, "/")))
	}
	return found.(*script)
}

func (s *scripts) load(key string) *script {
	tables, err := s.tables()
	if err != nil {
		return &script{err: err} // the unreadable part may hold a rule for any kind
	}
	for _, table := range tables {
		if read := table.match(key); read != nil {
			text, err := read()
			if err != nil {
				return &script{err: err}
			}
			return compile(key, manifest.Text(text))
		}
	}
	return nil
}

// match prefers the exact key, then the longest pattern.
func (t table) match(key string) func() ([]byte, error) {
	if read, ok := t[key]; ok {
		return read
	}
	for _, pattern := range slices.SortedFunc(maps.Keys(t), longestFirst) {
		if argocd.MatchGlob(pattern, key) {
			return t[pattern]
		}
	}
	return nil
}

func longestFirst(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) }

func configTable(config map[string]string) (table, error) {
	var combined map[string]struct {
		Script string `json:"health.lua"`
	}
	if err := yaml.Unmarshal([]byte(config[combinedKey]), &combined); err != nil {
		return nil, fmt.Errorf("argocd-cm: %s: %w", combinedKey, err)
	}
	t := table{}
	add := func(key, text string) {
		if text != "" {
			t[key] = func() ([]byte, error) { return []byte(text), nil }
		}
	}
	for key, entry := range combined {
		add(key, entry.Script)
	}
	for key, text := range config {
		if kind, ok := strings.CutPrefix(key, perKindKey); ok {
			add(strings.Replace(kind, "_", "/", 1), text)
		}
	}
	return t, nil
}

// folderTable reads _ in a folder's name as a wildcard.
func folderTable(folder fs.FS) (table, error) {
	if _, err := fs.ReadDir(folder, "."); err != nil { // Glob keeps such errors to itself
		return nil, err
	}
	t := table{}
	for _, pattern := range []string{"*/health.lua", "*/*/health.lua"} {
		files, err := fs.Glob(folder, pattern)
		if err != nil {
			return nil, err
		}
		for _, file := range files {
			t[strings.ReplaceAll(path.Dir(file), "_", "*")] = func() ([]byte, error) { return fs.ReadFile(folder, file) }
		}
	}
	return t, nil
}
