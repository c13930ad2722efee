// Package charts holds the Helm chart, and the tests that need only helm.
package charts

//go:generate go run ../hack/chartgen .. flotilla/generated
