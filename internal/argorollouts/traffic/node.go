package traffic

import "k8s.io/apimachinery/pkg/runtime"

// node is a JSON object within an unstructured one. Reading what is absent gives a zero value.
type node map[string]any

// object is how a node is stored in its parent: unstructured objects take no named types.
type object = map[string]any

func (n node) child(key string) node {
	child, _ := n[key].(object)
	return child
}

func (n node) text(key string) string {
	text, _ := n[key].(string)
	return text
}

func (n node) number(key string) int64 {
	number, _ := n[key].(int64)
	return number
}

// list returns the objects of a list. Changing them changes the parent.
func (n node) list(key string) []node {
	items, _ := n[key].([]any)
	var nodes []node
	for _, item := range items {
		if child, ok := item.(object); ok {
			nodes = append(nodes, child)
		}
	}
	return nodes
}

// setList stores a list, but does not create an empty one.
func (n node) setList(key string, nodes []node) {
	if len(nodes) == 0 && n[key] == nil {
		return
	}
	items := make([]any, len(nodes))
	for i, child := range nodes {
		items[i] = object(child)
	}
	n[key] = items
}

func (n node) clone() node { return runtime.DeepCopyJSON(n) }
