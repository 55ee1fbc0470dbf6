package python

import (
	"encoding/json/v2"
	"math/rand/v2"
	"slices"
	"testing"

	"go.starlark.net/starlark"

	"schedlab/internal/sandbox"
	"schedlab/policies/binding"
)

// A numberedObject is a binding.Object whose only attribute is number.
type numberedObject struct {
	sandbox.OpaqueValue
	number int
}

func (o numberedObject) Attr(string) (starlark.Value, error) { return starlark.MakeInt(o.number), nil }
func (numberedObject) AttrNames() []string                   { return []string{"number"} }

func (o numberedObject) VisitAttributes(volatility binding.Volatility, visitAttribute func(string, starlark.Value)) {
	if volatility == binding.Constant {
		visitAttribute("number", starlark.MakeInt(o.number))
	}
}

func TestListChangesReproduceAnyList(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	replica := newListReplica(queueName, newCodec())
	var clientList []int
	for roundIndex := range 500 {
		expectedList := random.Perm(12)[:random.IntN(12)]
		if roundIndex%2 == 0 {
			slices.Sort(expectedList)
		}
		var objects starlark.Tuple
		for _, number := range expectedList {
			objects = append(objects, numberedObject{"job", number})
		}
		change, _ := replica.synchronizeWith(objects)
		for _, removedIndex := range slices.Backward(change.Removed) {
			clientList = slices.Delete(clientList, removedIndex, removedIndex+1)
		}
		for _, insertion := range change.Added {
			var record struct {
				Number int `json:"number"`
			}
			if err := json.Unmarshal(insertion.Value, &record); err != nil {
				t.Fatal(err)
			}
			clientList = slices.Insert(clientList, insertion.Index, record.Number)
		}
		if !slices.Equal(clientList, expectedList) || len(replica.codec.objectByHandle) != len(expectedList) {
			t.Fatalf("round %d: the list is %v with %d handles, expected %v",
				roundIndex, clientList, len(replica.codec.objectByHandle), expectedList)
		}
		if _, hasChanged := replica.synchronizeWith(objects); hasChanged {
			t.Fatalf("round %d: an unchanged list has a change", roundIndex)
		}
	}
}

func FuzzAnswerRequest(f *testing.F) {
	f.Add(`{"op": "get", "object": 1, "name": "number"}`)
	f.Add(`{"op": "get", "name": "queue"}`)
	f.Add(`{"op": "invoke", "name": "fits", "args": [{"_handle": 1}, [1e999]], "kwargs": {"on": {}}}`)
	f.Add(`{"op": "seconds", "args": ["1h"]}`)
	f.Fuzz(func(t *testing.T, line string) {
		var request childMessage
		if json.Unmarshal([]byte(line), &request, lenientOptions) != nil {
			return
		}
		childSession := &session{codec: newCodec()}
		childSession.buildCall(starlark.Tuple{numberedObject{"job", 7}})
		if reply, err := childSession.answerRequest(&request); err == nil {
			if _, err := json.Marshal(reply, lenientOptions); err != nil {
				t.Errorf("the reply to %s is invalid: %v", line, err)
			}
		}
	})
}
