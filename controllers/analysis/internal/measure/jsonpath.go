package measure

import (
	"errors"

	"k8s.io/client-go/util/jsonpath"
)

// parsePath refuses a path whose matches could outnumber the answer's values many times over:
// the library collects them all, and cannot be stopped.
func parsePath(text string) (*jsonpath.JSONPath, error) {
	parsed, err := jsonpath.Parse("jsonPath", text)
	if err != nil {
		return nil, err
	}
	spread := spread{alternatives: len(parsed.Root.Nodes) - 1}
	if spread.add(parsed.Root); spread.descents > 1 || spread.alternatives > 2 {
		return nil, errors.New(`it may descend by ".." once, and add two alternatives by commas or further braces`)
	}
	path := jsonpath.New("jsonPath")
	return path, path.Parse(text)
}

// A spread counts the steps of a path that can visit a value again.
type spread struct{ descents, alternatives int }

func (s *spread) add(list *jsonpath.ListNode) {
	for _, node := range list.Nodes {
		switch node := node.(type) {
		case *jsonpath.RecursiveNode:
			s.descents++
		case *jsonpath.ListNode:
			s.add(node)
		case *jsonpath.FilterNode:
			s.add(node.Left)
			s.add(node.Right)
		case *jsonpath.UnionNode:
			s.alternatives += len(node.Nodes) - 1
			for _, alternative := range node.Nodes {
				s.add(alternative)
			}
		}
	}
}
