// Package generated keeps what a chart makes up, such as passwords, certificates and times, from changing each time
// that the chart is rendered. The values are stored nowhere but in the live objects, from which they are read back.
//
// The chart is first rendered with stand-ins for those values. The digest of that output names the release, and the
// fields that differ between two sets of stand-ins are the generated ones.
package generated

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"text/template"

	"github.com/flotilla-dev/flotilla/internal/argocd/source/render"
)

// Chart is a chart with its values.
type Chart struct {
	// Render returns the objects as JSON, with some of Helm's template functions replaced.
	Render    func(template.FuncMap) ([][]byte, error)
	Ask       render.Ask
	Namespace string // the destination's
}

// Objects renders the chart, with lookup, and with the generated values that are deployed.
func (c Chart) Objects() ([][]byte, error) { return attempt(c, (*renderer).objects) }

// Release returns a digest of all that the chart renders, other than generated values and what lookup finds.
func (c Chart) Release() (string, error) {
	return attempt(c, func(r *renderer) (string, error) {
		first, err := r.render(generator{variant: first}, false)
		second := first
		if err == nil && r.noStandIns {
			second, err = r.render(generator{}, false)
		}
		if err != nil {
			return "", err
		}
		return r.release(first, second), nil
	})
}

// renderer renders one chart several times.
type renderer struct {
	Chart
	lookups *lookups
	// Some charts fail on a stand-in, or without an object that they look up.
	noStandIns, needsLookup bool
}

// output is one render.
type output struct {
	objects []object
	draws   []draw
	lookups []render.Object
}

// failure is a render's error, with what may have caused it.
type failure struct {
	error
	drewStandIn, lackedLookup bool
}

func attempt[T any](c Chart, do func(*renderer) (T, error)) (T, error) {
	for r := (renderer{Chart: c}); ; {
		r.lookups = &lookups{ask: c.Ask, namespace: c.Namespace}
		result, err := do(&r)
		switch failed, _ := errors.AsType[failure](err); {
		case failed.drewStandIn:
			r.noStandIns = true
		case failed.lackedLookup:
			r.noStandIns, r.needsLookup = false, true
		default:
			return result, err
		}
	}
}

func (r *renderer) render(g generator, withLookup bool) (*output, error) {
	if withLookup = withLookup || r.needsLookup; r.noStandIns {
		g.variant, g.unrecognizable = genuine, true
	}
	o, functions := &output{}, g.functions()
	functions["lookup"] = func(apiVersion, kind, namespace, name string) (map[string]any, error) {
		wanted := render.Object{APIVersion: apiVersion, Kind: kind, Namespace: namespace, Name: name}
		if o.lookups = append(o.lookups, wanted); !withLookup {
			return map[string]any{}, nil
		}
		return r.lookups.lookup(wanted)
	}
	encoded, err := r.Render(functions)
	if o.draws = g.draws; err != nil {
		return nil, failure{r.lookups.conceal(err, g.draws), g.variant != genuine && len(g.draws) > 0, !withLookup && len(o.lookups) > 0}
	}
	for _, text := range encoded {
		o.objects = append(o.objects, object{json: text})
	}
	return o, nil
}

// again renders with other values, unless an earlier render shows that the chart draws none.
func (r *renderer) again(earlier *output, g generator, withLookup bool) (*output, error) {
	if len(earlier.draws) == 0 {
		return earlier, nil
	}
	return r.render(g, withLookup)
}

// probes are two renders whose generated values all differ.
type probes struct{ first, second *output }

func (r *renderer) objects() (_ [][]byte, err error) {
	var plain, live probes // as `helm template` renders, and with lookup
	if plain.first, err = r.render(generator{variant: first}, false); err != nil {
		return nil, err
	}
	if live.first, err = r.withLookup(plain.first); err != nil {
		return nil, err
	}
	if len(plain.first.draws)+len(live.first.draws) == 0 {
		return live.first.encoded(), nil
	}
	if plain.second, err = r.again(plain.first, generator{variant: second}, false); err != nil {
		return nil, err
	}
	if live.second = plain.second; live.first != plain.first {
		if live.second, err = r.again(live.first, generator{variant: second}, true); err != nil {
			return nil, err
		}
	}
	return r.keepDeployed(plain, live)
}

// withLookup renders again if lookup finds anything. Many charts leave out a Secret that exists already, which would
// have it pruned here. So lookup is kept from finding whatever makes an object vanish.
func (r *renderer) withLookup(plain *output) (*output, error) {
	if len(plain.lookups) == 0 {
		return plain, nil
	}
	r.lookups.rendered = plain.objects
	for {
		if found, err := r.lookups.findsAny(plain.lookups); err != nil || !found {
			return plain, err
		}
		o, err := r.render(generator{variant: first}, true)
		if err != nil {
			return nil, err
		}
		var vanished []object
		for i, j := range pair(plain.objects, o.objects) {
			// An object that is found by its name has no generated one, so no other stands in its place.
			h := plain.objects[i].head()
			if !h.hook && (j < 0 || o.objects[j].head().Object != h.Object && r.lookups.foundByName(h.Object)) {
				vanished = append(vanished, plain.objects[i])
			}
		}
		if len(vanished) == 0 || !r.lookups.hide(vanished) {
			return o, nil
		}
	}
}

func (r *renderer) keepDeployed(plain, live probes) ([][]byte, error) {
	d := deployment{release: r.release(plain.first, plain.second), holders: holdersOf(plain, live)}
	if err := d.read(r.Ask, r.lookups, live.second.objects); err != nil {
		return nil, err
	}
	recovered, renewed := d.recover(live.second.draws)
	if len(renewed) > 0 && slices.ContainsFunc(d.holders, func(h *holder) bool { return h.current }) {
		varied, err := r.render(generator{variant: second, varied: renewed}, true)
		if err != nil {
			return nil, err
		}
		d.renew(live.second, varied)
	}
	if orders := ordersIn(live.second.draws); len(orders) > 0 && !r.noStandIns && slices.ContainsFunc(d.holders, (*holder).marked) {
		sorted, err := r.render(generator{variant: second, varied: orders}, true)
		if err != nil {
			return nil, err
		}
		d.renewOrdered(live.second, sorted)
	}
	if r.noStandIns { // the recipes would differ from render to render
		for _, h := range d.holders {
			h.recipes = nil
		}
	} else if err := (carrier{r, d.holders, live.second}).carry(recovered); err != nil {
		return nil, err
	}
	final, err := r.again(live.second, generator{recovered: recovered}, true)
	if err != nil {
		return nil, err
	}
	return d.keep(live.second, final, recovered)
}

// release is stored in the live objects. A change to it, or to the first stand-ins, renews every user's certificates.
func (r *renderer) release(first, second *output) string {
	texts := first.encoded()
	if r.noStandIns {
		for i, j := range pair(first.objects, second.objects) {
			if j >= 0 {
				texts[i] = withoutDifferences(first.objects[i], second.objects[j])
			}
		}
	}
	hash := sha256.New()
	for _, text := range texts {
		hash.Write(text)
	}
	return hex.EncodeToString(hash.Sum(nil)[:8])
}

func (o *output) encoded() [][]byte {
	texts := make([][]byte, len(o.objects))
	for i := range o.objects {
		texts[i] = o.objects[i].json
	}
	return texts
}
