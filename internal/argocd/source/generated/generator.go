package generated

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"reflect"
	"text/template"

	"github.com/Masterminds/sprig/v3"
)

// A variant is where generated values come from.
type variant int

const (
	genuine variant = iota
	// The first stand-ins depend on a function's arguments alone, so that they do not move when another call is added.
	first
	// The second ones are all different, so that each can be found in the output.
	second
	// The third ones replace some of the second, to show what depends on those.
	third
)

// A draw is one value that a template has asked for.
type draw struct {
	// id is the same in each render: the function, and how many such calls came before.
	id    string
	value string
	// pattern matches any genuine value. Without one, the value is not read back.
	pattern string
	// lasting values stay in a Secret from release to release. Certificates would expire.
	lasting bool
	// family is the ID of a certificate's first authority, and issuer that of the one that signed it.
	family, issuer string
}

// generator provides the template functions whose results differ from call to call, for one render.
type generator struct {
	variant variant
	// varied draws get the third stand-ins, and recovered ones their deployed values.
	varied    map[string]bool
	recovered map[string]string
	// unrecognizable says that genuine values serve as stand-ins, which differ in ways that tell nothing.
	unrecognizable bool

	sprig  template.FuncMap
	calls  map[string]int
	used   map[string]bool
	draws  []draw
	signer map[string]signer // by certificate
}

func (g *generator) functions() template.FuncMap {
	g.sprig, g.calls, g.used, g.signer = sprig.TxtFuncMap(), map[string]int{}, map[string]bool{}, map[string]signer{}
	functions := template.FuncMap{}
	g.addRandom(functions)
	g.addCertificates(functions)
	g.addTime(functions)
	g.addOrder(functions)
	return functions
}

// next names a call, and says which variant serves it.
func (g *generator) next(call string) (id string, _ variant) {
	g.calls[call]++
	if id = fmt.Sprint(call, " #", g.calls[call]); g.varied[id] {
		return id, third
	}
	return id, g.variant
}

// text draws a value from generate or, in a probe, from standIn, whose seed is what sets it apart.
func (g *generator) text(call string, d draw, generate func() (string, error), standIn func(v variant, seed string) string) (_ string, err error) {
	var v variant
	d.id, v = g.next(call)
	switch value, ok := g.recovered[d.id]; {
	case ok:
		d.value = value
	case v == genuine:
		d.value, err = generate()
	case v == first:
		d.value = standIn(v, call)
	default:
		const tries = 10 // a short one may have no value left
		for try := 0; try == 0 || g.used[d.value] && try < tries; try++ {
			d.value = standIn(v, fmt.Sprint(d.id, try))
		}
	}
	if g.used[d.value] || d.value == "" || g.unrecognizable {
		d.pattern = ""
	}
	g.used[d.value], g.draws = true, append(g.draws, d)
	return d.value, err
}

// note records a call whose value is never read back.
func (g *generator) note(call string) (id string, _ variant) {
	id, v := g.next(call)
	g.draws = append(g.draws, draw{id: id})
	return id, v
}

// The variants share no character, so that even one character differs between them.
const (
	letters = "aeiou bcdfghjk mpqrstvw"
	digits  = "12 3456 789"
	hexes   = "ab cd ef"
)

// characters returns a stand-in that depends on nothing but its arguments.
func characters(alphabets string, v variant, length int, seed ...any) string {
	var alphabet [4]string
	_, _ = fmt.Sscan(alphabets, &alphabet[first], &alphabet[second], &alphabet[third])
	source, text := rand.NewChaCha8(sha256.Sum256(fmt.Appendf(nil, "%q", seed))), make([]byte, max(length, 0))
	for i := range text {
		text[i] = alphabet[v][source.Uint64()%uint64(len(alphabet[v]))]
	}
	return string(text)
}

// call calls Sprig's own function. The arguments are converted, since the type of its certificates is private.
func (g *generator) call(name string, arguments ...any) (_ reflect.Value, err error) {
	function := reflect.ValueOf(g.sprig[name])
	values := make([]reflect.Value, len(arguments))
	for i, argument := range arguments {
		values[i] = reflect.ValueOf(argument).Convert(function.Type().In(i))
	}
	results := function.Call(values)
	if len(results) == 2 {
		err, _ = results[1].Interface().(error)
	}
	return results[0], err
}

func (g *generator) fromSprig(name string, arguments ...any) func() (string, error) {
	return func() (string, error) {
		result, err := g.call(name, arguments...)
		return result.String(), err
	}
}
