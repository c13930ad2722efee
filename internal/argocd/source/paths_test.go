package source

import (
	"strings"
	"testing"

	"github.com/flotilla-dev/flotilla/internal/argocd/source/repository"
)

// treeOf reads "path=c ...", where c stands for a file's content.
func treeOf(text string) *repository.Node {
	root := &repository.Node{}
	for file := range strings.FieldsSeq(text) {
		name, content, _ := strings.Cut(file, "=")
		node := root
		for step := range strings.SplitSeq(name, "/") {
			if node.Children == nil {
				node.Children = map[string]*repository.Node{}
			}
			if node.Children[step] == nil {
				node.Children[step] = &repository.Node{}
			}
			node = node.Children[step]
		}
		node.Content.Digest[0] = content[0]
	}
	return root
}

func TestTreesDifferUnderAPath(t *testing.T) {
	before, after := treeOf("app/a.yaml=1 app/sub/b.yaml=1 gone/c=1 shared/x.env=1 shared/y.md=1"), treeOf("app/a.yaml=1 app/sub/b.yaml=1 new/d=1 shared/x.env=1 shared/y.md=2")
	for pattern, want := range map[string]bool{
		"app": false, "ap": false, "absent": false, "shared/*.env": false, "*/sub": false, "[": false,
		"": true, "gone": true, "new/d": true, "shared": true, "*/*.md": true,
	} {
		if got := new(treeDiff).differ(before, after, strings.FieldsFunc(pattern, func(r rune) bool { return r == '/' })); got != want {
			t.Errorf("%q: got %t", pattern, got)
		}
	}
}
