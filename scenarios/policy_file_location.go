package scenarios

import (
	"schedlab/policies/spec"
	"schedlab/scenarios/config"
)

// locatePolicyFile implements spec.Env.LocateFile for a policy that is named at position.
func (r *fileReader) locatePolicyFile(name string, position config.Position) spec.FileLocation {
	r.cache.mutex.Lock()
	file, isCached := r.cache.policyFileByName[name]
	r.cache.mutex.Unlock()
	if file.Path != "" {
		return spec.FileLocation{Path: file.Path}
	}
	path := resolvePath(name, position.Dir())
	// A recording keeps the name that was typed, which is relative to the working directory.
	if !isExistingPath(path) && isExistingPath(name) {
		path = name
	}
	return spec.FileLocation{Path: path, IsEmbedded: isCached}
}

// ListPolicyFingerprints returns each spec.Spec.Fingerprint of the scenario's policies that is not empty.
func (s *Scenario) ListPolicyFingerprints() (fingerprints []string) {
	s.hasPolicyWith(func(policy *spec.Spec) bool {
		if policy.Fingerprint != "" {
			fingerprints = append(fingerprints, policy.Fingerprint)
		}
		return false // Continue the iteration over all policies.
	})
	return fingerprints
}
