// Package crds embeds the generated CustomResourceDefinitions, one folder for each family of kinds.
package crds

import (
	"bytes"
	"embed"
	"fmt"
	"io/fs"
	"path"
	"slices"
)

//go:embed */*.yaml
var files embed.FS

// YAML returns every CRD as one stream of documents.
func YAML() []byte { return join(list("*")) }

// Families returns the names that Family accepts, in order.
func Families() []string {
	var names []string
	for _, file := range list("*") {
		names = append(names, path.Dir(file))
	}
	return slices.Compact(names)
}

// Family returns the CRDs of one family, such as "rollouts", as one stream of documents.
func Family(name string) ([]byte, error) {
	if known := Families(); !slices.Contains(known, name) {
		return nil, fmt.Errorf("no family of CRDs is named %q; there are %v", name, known)
	}
	return join(list(name)), nil
}

func list(family string) []string {
	names, _ := fs.Glob(files, family+"/*.yaml") // fails only on a malformed pattern
	return names
}

func join(names []string) []byte {
	var out bytes.Buffer
	for _, name := range names {
		data, _ := files.ReadFile(name) // embedded, so it is there
		out.WriteString("---\n")
		out.Write(bytes.TrimPrefix(data, []byte("---\n")))
	}
	return out.Bytes()
}
