// Package instance divides objects among fleets that run side by side.
package instance

// Label gives an object to the fleet that has its value as --instance-id.
const Label = "flotilla.dev/instance-id"

// Selector picks the objects of one fleet by a label: Label, or the one that an original has for the purpose.
// The fleet without an id serves those without the label.
func Selector(label, id string) string {
	if id == "" {
		return "!" + label
	}
	return label + "=" + id
}
