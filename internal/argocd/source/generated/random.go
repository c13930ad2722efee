package generated

import (
	"encoding/base64"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"text/template"
)

func (g *generator) addRandom(functions template.FuncMap) {
	for name, class := range map[string]string{"randAlphaNum": "[0-9A-Za-z]", "randAlpha": "[A-Za-z]", "randAscii": "[ -~]", "randNumeric": "[0-9]"} {
		alphabets := letters
		if name == "randNumeric" {
			alphabets = digits
		}
		functions[name] = func(length int) (string, error) {
			return g.text(fmt.Sprint(name, length), draw{pattern: repeated(class, length), lasting: true}, g.fromSprig(name, length),
				func(v variant, seed string) string { return characters(alphabets, v, length, seed) })
		}
	}
	functions["randBytes"] = func(length int) (string, error) {
		d := draw{pattern: repeated("[0-9A-Za-z+/=]", base64.StdEncoding.EncodedLen(length)), lasting: true}
		return g.text(fmt.Sprint("randBytes", length), d, g.fromSprig("randBytes", length), func(v variant, seed string) string {
			return base64.StdEncoding.EncodeToString([]byte(characters(letters, v, length, seed)))
		})
	}
	functions["uuidv4"] = func() (string, error) {
		return g.text("uuidv4", draw{pattern: "[0-9a-f-]{36}", lasting: true}, g.fromSprig("uuidv4"), func(v variant, seed string) string {
			c := characters(hexes, v, 30, seed)
			return c[:8] + "-" + c[8:12] + "-4" + c[12:15] + "-8" + c[15:18] + "-" + c[18:]
		})
	}
	functions["randInt"] = g.randInt
	g.addSalted(functions)
}

func repeated(class string, times int) string { return fmt.Sprintf("%s{%d}", class, times) }

func (g *generator) randInt(least, limit int) (int, error) {
	id, v := g.note("randInt")
	switch {
	case v == genuine || limit-least <= 1:
		number, err := g.call("randInt", least, limit)
		return int(number.Int()), err
	case v == first:
		return least, nil
	}
	number, err := strconv.Atoi(characters(digits, v, 9, id))
	return least + 1 + number%(limit-least-1), err
}

// addSalted adds the functions that give another result each time for the same argument.
func (g *generator) addSalted(functions template.FuncMap) {
	salted := func(name, prefix string, arguments ...any) (string, error) {
		return g.text(name, draw{}, g.fromSprig(name, arguments...), func(v variant, seed string) string {
			return prefix + characters(letters, v, 52, seed, arguments)
		})
	}
	functions["bcrypt"] = func(password string) (string, error) { return salted("bcrypt", "$2a$10$", password) }
	functions["htpasswd"] = func(user, password string) (string, error) {
		return salted("htpasswd", user+":$2a$10$", user, password)
	}
	functions["encryptAES"] = func(password, text string) (string, error) { return salted("encryptAES", "", password, text) }
	functions["shuffle"] = func(text string) (string, error) {
		return g.text("shuffle", draw{}, g.fromSprig("shuffle", text), func(v variant, _ string) string {
			shuffled := []rune(text)
			if v != first {
				slices.Reverse(shuffled)
			}
			return string(shuffled)
		})
	}
}

const orderCall = "keys"

// ordersIn returns the IDs of the draws that are orders of keys.
func ordersIn(draws []draw) map[string]bool {
	ids := map[string]bool{}
	for _, d := range draws {
		if strings.HasPrefix(d.id, orderCall) {
			ids[d.id] = true
		}
	}
	return ids
}

// addOrder adds the functions that list a mapping in any order. Here it is sorted, but another order may be deployed.
func (g *generator) addOrder(functions template.FuncMap) {
	keys := func(mapping map[string]any) []string {
		sorted := slices.Sorted(maps.Keys(mapping))
		if len(sorted) > 1 {
			if _, v := g.note(orderCall); v == second {
				slices.Reverse(sorted)
			}
		}
		return sorted
	}
	functions["keys"] = func(mappings ...map[string]any) []string {
		all := []string{}
		for _, mapping := range mappings {
			all = append(all, keys(mapping)...)
		}
		return all
	}
	functions["values"] = func(mapping map[string]any) []any {
		all := []any{}
		for _, key := range keys(mapping) {
			all = append(all, mapping[key])
		}
		return all
	}
}
