package scenarios

import (
	"errors"
	"fmt"
	"slices"
	"strings"

	"schedlab/scenarios/config"
	"schedlab/scenarios/machines"
	"schedlab/sim/format"
)

// Keys declares the top-level keys of a scenario file.
var Keys = config.Keys[Scenario]{
	config.BindKey(config.KeyInfo{Name: "title", Help: "a heading"},
		readDisplayText, func(s *Scenario) *string { return &s.Title }),
	config.BindKey(config.KeyInfo{Name: "about", Help: "a description of the scenario"},
		readDisplayText, func(s *Scenario) *string { return &s.About }),
	declareDeferredKey("policy", "the initial policy"),
	config.BindKey(config.KeyInfo{Name: "seed", Help: "the seed of all random streams; default 1"},
		readSeed, func(s *Scenario) *uint64 { return &s.Seed }),
	declareDeferredKey("warmup", "excludes the jobs submitted before this time from the metrics"),
	declareDeferredKey("machine", "the machine"),
	declareDeferredKey("class", "named defaults for jobs"),
	{KeyInfo: config.KeyInfo{Name: "user", Help: "a table for each user, with its shares"}, Set: readUsers},
	declareDeferredKey("job", "a list of jobs"),
	declareDeferredKey("trace", "a trace file of jobs"),
	declareDeferredKey("generate", "a list of generators"),
	declareDeferredKey("event", "a list of commands, each with at and do"),
	declareDeferredKey("expect", "a list of expectations, for check"),
	{
		KeyInfo: config.KeyInfo{Name: "exercise",
			Help: "marks a question sheet or an answer key, and names its student"},
		Set: readExerciseInfo,
	},
	declareDeferredKey("format", "the version of this format; set in a recording"),
	{
		KeyInfo: config.KeyInfo{Name: "files", Help: "the files that policies read, by name; embedded in a recording"},
		Set:     validateEmbeddedFiles,
	},
	declareDeferredKey("recording", "a recording's playback position, and a checksum of its trace"),
}

// declareDeferredKey declares a key whose value is read by a separate stage of the loader.
func declareDeferredKey(keyName, help string) config.Key[Scenario] {
	return config.Key[Scenario]{
		KeyInfo: config.KeyInfo{Name: keyName, Help: help},
		Set:     func(*Scenario, config.Value) error { return nil },
	}
}

func readDisplayText(rawValue config.Value) (string, error) {
	displayText, err := rawValue.ParseString()
	return format.SanitizeText(displayText), err
}

func readSeed(rawValue config.Value) (uint64, error) {
	seed, err := rawValue.ParseInt(0, 1<<53-1)
	return uint64(seed), err
}

// These keys are often misplaced in another table.
var (
	commonTopLevelKeys = []string{"title", "about", "policy", "seed", "warmup"}
	commonMachineKeys  = []string{"nodes", "model"}
)

// addKeyLocationHint adds the correct table or model to err if it reports a misplaced key. Otherwise it returns err
// unchanged.
func addKeyLocationHint(err error, document config.Table) error {
	unknownKeyErr, ok := errors.AsType[*config.UnknownKeyError](err)
	if !ok {
		return err
	}
	kindName := machines.FindKindWithKey(unknownKeyErr.Key)
	if kindName != "" && kindName != machines.ListNames()[0] && !document.Get("machine").Table.Has("model") {
		return fmt.Errorf("%w; it is a key of the %s machine: set model = %[2]q in [machine]", err, kindName)
	}
	key := strings.ToLower(unknownKeyErr.Key)
	if slices.Contains(commonTopLevelKeys, key) {
		return unknownKeyErr.Position.Errorf(
			"unknown key %q here; it belongs at the top of the file, above the first [heading]", unknownKeyErr.Key)
	}
	// Below the top level, nodes is more likely a typo for another key than a misplaced machine.nodes.
	if slices.Contains(commonMachineKeys, key) && slices.Equal(unknownKeyErr.KnownKeys, Keys.ListKeyInfos()) {
		return unknownKeyErr.Position.Errorf("unknown key %q here; it belongs under [machine], as machine.%s",
			unknownKeyErr.Key, key)
	}
	return err
}
