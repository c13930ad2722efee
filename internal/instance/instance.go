// Package instance divides objects among fleets that run side by side.
package instance

// Label gives an object to the fleet that has its value as --instance-id.
const Label = "flotilla.dev/instance-id"

// Selector picks the objects of one fleet. The fleet without an id serves those without the label.
func Selector(id string) string {
	if id == "" {
		return "!" + Label
	}
	return Label + "=" + id
}
