package generated

import (
	"crypto/x509"
	"encoding/base64"
	"encoding/pem"
	"regexp"
	"slices"
	"strings"
)

// recover reads drawn values back from the fields in which their stand-ins show, by the draws' IDs. Rendering with
// them gives a new or changed field the same password as the others. It also returns the draws that must be made anew,
// although other fields that depend on them may be deployed.
func (d *deployment) recover(draws []draw) (recovered map[string]string, renewed map[string]bool) {
	recovered, renewed = map[string]string{}, map[string]bool{}
	lostFamilies := map[string]bool{}
	for _, dr := range draws {
		value, needed := d.find(dr)
		if value != "" {
			recovered[dr.id] = value
		} else if needed {
			renewed[dr.id], lostFamilies[dr.family] = true, true
		}
	}
	for _, dr := range draws {
		if certificate, issuer := recovered[dr.id], recovered[dr.issuer]; certificate != "" && issuer != "" && !signed(certificate, issuer) {
			lostFamilies[dr.family] = true
		}
	}
	for _, dr := range draws {
		if dr.family != "" && lostFamilies[dr.family] {
			renewed[dr.id] = true
			delete(recovered, dr.id)
		}
	}
	return recovered, renewed
}

// find prefers a Secret to other objects, and a whole field to a part of one. needed says that the value belongs in
// a field that has to be written.
func (d *deployment) find(dr draw) (best string, needed bool) {
	bestRank := -1
	for _, h := range d.holders {
		for _, f := range h.fields {
			probe, live, shows := f.texts(dr)
			if !shows {
				continue
			}
			needed = needed || !h.current || f.live == nil
			if !h.current && (!dr.lasting || !isSecret(h.Object)) {
				continue
			}
			value, rank := extract(probe, live, dr), 0
			if strings.TrimSuffix(probe, "\n") == dr.value {
				if rank++; h.current { // it may have been set by hand
					value = strings.TrimSuffix(live, probe[len(dr.value):])
				}
			}
			if isSecret(h.Object) {
				rank += 2
			}
			// Stand-ins are in lower case, so they also show where the template has lowered the value.
			if value != "" && value != dr.value && value != strings.ToLower(best) && (rank > bestRank || best == strings.ToLower(value)) {
				best, bestRank = value, max(rank, bestRank)
			}
		}
	}
	return best, needed
}

// texts returns the field in the second probe and live, decoded as often as it takes for a stand-in to show.
func (f *field) texts(dr draw) (probe, live string, shows bool) {
	if f.lookedUp || dr.pattern == "" {
		return "", "", false
	}
	for depth := range maxEncodings + 1 {
		// A short stand-in may occur in a text by chance.
		if probe = decoded(f.second, depth); probe == dr.value || len(dr.value) >= 5 && strings.Contains(probe, dr.value) && !strings.Contains(decoded(f.first, depth), dr.value) {
			return probe, decoded(f.live, depth), true
		}
	}
	return "", "", false
}

// maxEncodings allows for a key in base64 within a Secret's data.
const maxEncodings = 2

// decoded undoes base64 a number of times. It returns "" for anything else.
func decoded(value any, times int) string {
	text, _ := value.(string)
	for range times {
		data, err := base64.StdEncoding.DecodeString(text)
		if err != nil {
			return ""
		}
		text = string(data)
	}
	return text
}

// extract finds what a live text has in the place of a stand-in. It goes by what stands close to it, since the rest
// of the text may have changed.
func extract(probe, live string, dr draw) string {
	start := strings.Index(probe, dr.value)
	end, after := start+len(dr.value), "$"
	if end < len(probe) {
		after = regexp.QuoteMeta(string([]rune(probe[end:min(end+4, len(probe))])[:1]))
	}
	for _, context := range []int{32, 8, 1} {
		before := regexp.QuoteMeta(strings.ToValidUTF8(probe[max(start-context, 0):start], ""))
		if start < context {
			before = "^" + before
		}
		place, err := regexp.Compile(before + "(" + dr.pattern + ")" + after)
		if err != nil { // the value is too long for a pattern
			return ""
		}
		inProbe, inLive := place.FindAllStringSubmatch(probe, -1), place.FindAllStringSubmatch(live, -1)
		if i := slices.IndexFunc(inProbe, func(match []string) bool { return match[1] == dr.value }); i >= 0 && len(inLive) == len(inProbe) {
			return inLive[i][1]
		}
	}
	return ""
}

func signed(certificate, issuer string) bool {
	var parsed [2]*x509.Certificate
	for i, text := range []string{certificate, issuer} {
		block, _ := pem.Decode([]byte(text))
		if block == nil {
			return false
		}
		var err error
		if parsed[i], err = x509.ParseCertificate(block.Bytes); err != nil {
			return false
		}
	}
	return parsed[1].CheckSignature(parsed[0].SignatureAlgorithm, parsed[0].RawTBSCertificate, parsed[0].Signature) == nil
}
