package generated

import (
	"bytes"
	"crypto/sha256"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
)

// recipe is a digest of how a field is made. It is the same in two releases if only its random values would differ.
func recipe(p path, first any) string {
	sum := sha256.Sum256(fmt.Appendf(nil, "%v %q", p, fmt.Sprint(first)))
	return fmt.Sprintf("%x", sum[:4])
}

func recipesOf(first, second *object) (recipes []string) {
	content := first.content()
	for _, p := range differences(content, second.content(), nil) {
		recipes = append(recipes, recipe(p, p.get(content)))
	}
	return recipes
}

// carrier finds the fields of Secrets that stay in a new release although their random values cannot be read back,
// because the template hashes, cuts or rewrites them.
type carrier struct {
	*renderer
	holders []*holder
	second  *output
}

// carry marks those fields. The fields that share a value stay together or not at all.
func (c carrier) carry(recovered map[string]string) error {
	var lasting, passing []string
	orders := ordersIn(c.second.draws)
	for _, d := range c.second.draws {
		if _, known := recovered[d.id]; d.lasting && !known {
			lasting = append(lasting, d.id)
		} else if !known && !orders[d.id] {
			passing = append(passing, d.id)
		}
	}
	alike, kept := map[*field]bool{}, map[*field]bool{}
	for _, h := range c.holders {
		for _, f := range h.fields {
			if kept[f] = h.keeps(f); !h.current && f.live != nil && !f.lookedUp && !f.renewed && !f.edited() && slices.Contains(h.liveRecipes, recipe(f.path, f.first)) {
				alike[f] = true
			}
		}
	}
	if len(alike) == 0 || len(lasting) == 0 {
		return nil
	}
	timed, err := c.dependents(passing)
	if err != nil {
		return err
	}
	maps.DeleteFunc(alike, func(f *field, _ bool) bool { return slices.Contains(timed, f) })
	groups, err := c.groups(lasting, alike)
	for before := -1; before != len(groups); {
		before = len(groups)
		groups = slices.DeleteFunc(groups, func(group []*field) bool {
			torn := slices.ContainsFunc(group, func(f *field) bool { return !alike[f] && !kept[f] })
			maps.DeleteFunc(alike, func(f *field, _ bool) bool { return torn && slices.Contains(group, f) })
			return torn
		})
	}
	for _, f := range slices.Concat(groups...) {
		f.carried = true
	}
	return err
}

// groups returns the dependents of each draw on which a wanted field depends. Halving spares a render for each other draw.
func (c carrier) groups(ids []string, wanted map[*field]bool) ([][]*field, error) {
	fields, err := c.dependents(ids)
	if err != nil || !slices.ContainsFunc(fields, func(f *field) bool { return wanted[f] }) {
		return nil, err
	}
	if len(ids) == 1 {
		return [][]*field{fields}, nil
	}
	some, err := c.groups(ids[:len(ids)/2], wanted)
	if err != nil {
		return nil, err
	}
	others, err := c.groups(ids[len(ids)/2:], wanted)
	return append(some, others...), err
}

// dependents returns the fields that change with some draws. A nil stands for an object that keeps nothing, such as a hook.
func (c carrier) dependents(ids []string) (fields []*field, _ error) {
	if len(ids) == 0 {
		return nil, nil
	}
	g := generator{variant: second, varied: map[string]bool{}}
	for _, id := range ids {
		g.varied[id] = true
	}
	varied, err := c.render(g, true)
	if err != nil {
		return nil, err
	}
	for i, j := range pair(c.second.objects, varied.objects) {
		if j >= 0 && bytes.Equal(c.second.objects[i].json, varied.objects[j].json) {
			continue
		}
		k := slices.IndexFunc(c.holders, func(h *holder) bool { return h.index == i })
		if j < 0 || k < 0 {
			fields = append(fields, nil)
			continue
		}
		content := varied.objects[j].content()
		for _, f := range c.holders[k].fields {
			if !f.lookedUp && !f.checksum() && !reflect.DeepEqual(f.second, f.path.get(content)) {
				fields = append(fields, f)
			}
		}
	}
	return fields, nil
}

// checksum reports an annotation that charts set only to restart pods, and that need not fit the value that it is of.
func (f *field) checksum() bool {
	n := len(f.path)
	return n >= 2 && f.path[n-2].Key == "annotations" && strings.Contains(f.path[n-1].Key, "checksum")
}
