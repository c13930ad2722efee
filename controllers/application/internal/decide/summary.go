package decide

import (
	"slices"
	"strconv"
	"strings"

	networkingv1 "k8s.io/api/networking/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"

	"github.com/flotilla-dev/flotilla/api/applications/v1alpha1"
	"github.com/flotilla-dev/flotilla/internal/argocd/compare"
	"github.com/flotilla-dev/flotilla/internal/plan/apply"
)

// summary takes images from pod templates, since Pods are not cached.
func summary(items []compare.Item) (s v1alpha1.ApplicationSummary) {
	for _, item := range items {
		s.IsAppOfApps = s.IsAppOfApps || (item.Group == v1alpha1.GroupVersion.Group && item.Kind == "Application")
		if item.Live == nil || item.Hook {
			continue
		}
		s.Images = append(s.Images, compare.Images(item.Live)...)
		s.ExternalURLs = append(s.ExternalURLs, Links(item.Live)...)
	}
	slices.Sort(s.Images)
	slices.Sort(s.ExternalURLs)
	s.Images, s.ExternalURLs = slices.Compact(s.Images), slices.Compact(s.ExternalURLs)
	return s
}

// Links returns the URLs at which a live object can be reached, or that its annotations name.
func Links(live *unstructured.Unstructured) (urls []string) {
	for key, link := range live.GetAnnotations() {
		// The UI makes links of these, so no other scheme gets through.
		if strings.HasPrefix(key, "link.argocd.argoproj.io/") && (strings.HasPrefix(link, "https://") || strings.HasPrefix(link, "http://")) {
			urls = append(urls, link)
		}
	}
	ignoreDefaults, _ := strconv.ParseBool(apply.Annotation(live, "argocd.argoproj.io/ignore-default-links"))
	if kind := live.GroupVersionKind(); kind.Group == networkingv1.GroupName && kind.Kind == "Ingress" && !ignoreDefaults {
		urls = append(urls, ingressURLs(live)...)
	}
	slices.Sort(urls)
	return slices.Compact(urls)
}

func ingressURLs(live *unstructured.Unstructured) (urls []string) {
	var ingress networkingv1.Ingress
	if runtime.DefaultUnstructuredConverter.FromUnstructured(live.Object, &ingress) != nil {
		return nil
	}
	for _, rule := range ingress.Spec.Rules {
		if rule.Host == "" || rule.HTTP == nil {
			continue
		}
		scheme := "http://"
		if slices.ContainsFunc(ingress.Spec.TLS, func(tls networkingv1.IngressTLS) bool {
			return len(tls.Hosts) == 0 || slices.Contains(tls.Hosts, rule.Host)
		}) {
			scheme = "https://"
		}
		for _, path := range rule.HTTP.Paths {
			urls = append(urls, scheme+rule.Host+strings.TrimSuffix(path.Path, "*"))
		}
	}
	return urls
}
