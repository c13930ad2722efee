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
)

const (
	combinedKey = "resource.customizations"
	perKindKey  = "resource.customizations.health."
	// Argo CD refuses an argocd-cm with a key under resource.customizations that it does not know.
	perKindCELKey = "flotilla.health.cel."
)

// scripts finds the user's script for a kind. Its tables are keyed by "group/Kind", or "Kind" in the core group, and
// their keys may hold wildcards.
type scripts struct {
	tables func() ([]table, error) // by precedence
	found  sync.Map                // schema.GroupKind → *script, nil where there is none
}

// A table has one script for each key. Where a user gives both, it is the one in CEL, as the other may be Argo CD's.
type table map[string]func() *script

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
		found, _ = s.found.LoadOrStore(kind, s.load(keyOf(kind)))
	}
	return found.(*script)
}

func keyOf(kind schema.GroupKind) string { return strings.TrimPrefix(kind.Group+"/"+kind.Kind, "/") }

func (s *scripts) load(key string) *script {
	tables, err := s.tables()
	if err != nil {
		return &script{err: err} // the unreadable part may hold a rule for any kind
	}
	for _, table := range tables {
		if compile := table.match(key); compile != nil {
			return compile()
		}
	}
	return nil
}

// match prefers the exact key, then the longest pattern.
func (t table) match(key string) func() *script {
	if compile, ok := t[key]; ok {
		return compile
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
		Lua string `json:"health.lua"`
		CEL string `json:"health.cel"`
	}
	if err := yaml.Unmarshal([]byte(config[combinedKey]), &combined); err != nil {
		return nil, fmt.Errorf("argocd-cm: %s: %w", combinedKey, err)
	}
	t := table{}
	add := func(l language, key, text string) {
		if text != "" {
			t[key] = func() *script { return l.script(key, []byte(text)) }
		}
	}
	addKeys := func(l language, prefix string) {
		for key, text := range config {
			if kind, ok := strings.CutPrefix(key, prefix); ok {
				add(l, strings.Replace(kind, "_", "/", 1), text)
			}
		}
	}
	for key, entry := range combined {
		add(luaLanguage(), key, entry.Lua)
	}
	addKeys(luaLanguage(), perKindKey)
	for key, entry := range combined {
		add(celLanguage(), key, entry.CEL)
	}
	addKeys(celLanguage(), perKindCELKey)
	return t, nil
}

// folderTable reads _ in a folder's name as a wildcard.
func folderTable(folder fs.FS) (table, error) {
	if _, err := fs.ReadDir(folder, "."); err != nil { // Glob keeps such errors to itself
		return nil, err
	}
	t := table{}
	for _, l := range []language{luaLanguage(), celLanguage()} {
		for _, depth := range []string{"*", "*/*"} {
			files, err := fs.Glob(folder, depth+"/health."+l.name)
			if err != nil {
				return nil, err
			}
			for _, file := range files {
				key := strings.ReplaceAll(path.Dir(file), "_", "*")
				t[key] = func() *script {
					text, err := fs.ReadFile(folder, file)
					if err != nil {
						return &script{err: err}
					}
					return l.script(key, text)
				}
			}
		}
	}
	return t, nil
}
