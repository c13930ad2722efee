package generated

import (
	"bytes"
	"errors"
	"slices"
	"strings"

	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
)

// A holder is an object that has generated fields.
type holder struct {
	render.Object
	index  int // in the second probe
	fields []*field
	// current says that the live object's generated fields are to be kept.
	current bool
	// unmarked says that it belongs to this release without saying so. Marking it would take a sync.
	unmarked bool
	// recipes are those of a Secret's generated fields, and liveRecipes those that the live object is marked with.
	recipes, liveRecipes []string
}

// marked reports whether the live object says that it is of this release.
func (h *holder) marked() bool { return h.current && !h.unmarked }

type field struct {
	path path
	// first and second are its values in the probes, and live is nil if it is not deployed.
	first, second, live any
	// lookedUp says that it is generated only while lookup finds nothing.
	lookedUp bool
	// renewed says that its live value is of no use: it depends on a value that is lost, or on none at all.
	renewed bool
	// carried says that its live value stays in a new release.
	carried bool
}

// holdersOf finds the generated fields. Hooks are left out, since each sync makes them anew, unless they are Secrets.
func holdersOf(plain, live probes) (holders []*holder) {
	objects := live.second.objects
	inFirst := pair(objects, live.first.objects)
	inPlainFirst, inPlainSecond := pair(objects, plain.first.objects), pair(objects, plain.second.objects)
	for i := range objects {
		h := &holder{Object: objects[i].head().Object, index: i}
		if objects[i].head().hook && !isSecret(h.Object) {
			continue
		}
		if j := inFirst[i]; j >= 0 {
			h.addFields(&live.first.objects[j], &objects[i], false)
		}
		if j, k := inPlainFirst[i], inPlainSecond[i]; plain != live && j >= 0 && k >= 0 {
			h.addFields(&plain.first.objects[j], &plain.second.objects[k], true)
		}
		// As with the release, what lookup finds must not count, or a sync would change the mark.
		if j, k := inPlainFirst[i], inPlainSecond[i]; isSecret(h.Object) && j >= 0 && k >= 0 {
			h.recipes = recipesOf(&plain.first.objects[j], &plain.second.objects[k])
		}
		if len(h.fields) > 0 {
			holders = append(holders, h)
		}
	}
	return holders
}

func (h *holder) addFields(first, second *object, lookedUp bool) {
	if bytes.Equal(first.json, second.json) {
		return
	}
	a, b := first.content(), second.content()
	for _, p := range differences(a, b, nil) {
		if !slices.ContainsFunc(h.fields, func(f *field) bool { return slices.Equal(f.path, p) }) {
			h.fields = append(h.fields, &field{path: p, first: p.get(a), second: p.get(b), lookedUp: lookedUp})
		}
	}
}

// query also reports whether the object's name is generated.
func (h *holder) query() (q query, byName bool) {
	byName = true
	for _, f := range h.fields {
		if q.Paths = append(q.Paths, f.path); !f.lookedUp && slices.Equal(f.path, path{{Key: "metadata"}, {Key: "name"}}) {
			other, _ := f.first.(string)
			same := 0
			for same < min(len(h.Name), len(other)) && h.Name[same] == other[same] {
				same++
			}
			q.Prefix, byName = h.Name[:strings.LastIndexAny(h.Name[:same], "-.")+1], false
		}
	}
	return q, byName
}

// deployment is what is live of a release's generated fields.
type deployment struct {
	release string
	holders []*holder
}

func (d *deployment) read(ask render.Ask, l *lookups, rendered []object) error {
	taken := map[[2]string]bool{}
	for i := range rendered {
		taken[[2]string{rendered[i].head().Kind, rendered[i].head().Name}] = true
	}
	for _, h := range d.holders {
		wanted := h.Object
		q, byName := h.query()
		if !byName {
			wanted.Name = ""
		}
		candidates, err := askDeployed(ask, wanted, q)
		if err != nil {
			return err
		}
		for _, live := range candidates {
			same, err := d.includes(ask, live)
			if err != nil {
				return err
			}
			if name := [2]string{h.Kind, live.Name}; byName || same && !taken[name] {
				// A chart that leaves out what exists means it to stay as it is, in every later release.
				h.current, h.unmarked, taken[name] = same || l.hides(h.Object), same && live.Release == "", true
				h.liveRecipes = live.Recipes
				for i, f := range h.fields {
					f.live = live.Values[i]
				}
				break
			}
		}
	}
	return nil
}

// includes reports whether a live object was synced from this release.
func (d *deployment) includes(ask render.Ask, live liveFields) (bool, error) {
	if live.Release != "" {
		return live.Release == d.release, nil
	}
	synced := ask(render.Question{Op: render.SyncedRelease})
	if synced.Err != "" {
		return false, errors.New(synced.Err)
	}
	return synced.Missing || string(synced.Data) == d.release, nil
}
