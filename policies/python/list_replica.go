package python

import (
	"bytes"
	"encoding/json/jsontext"
	"slices"

	"go.starlark.net/starlark"

	"schedlab/policies/binding"
)

// A listReplica records the child's copy of one list of objects, so that a call sends only the changes. It compares
// contents, and therefore remains correct when successive calls belong to different clones of a run.
type listReplica struct {
	name  string
	codec *codec
	// elements is the child's list. spareElements is a buffer for the next version.
	elements, spareElements []replicaElement
	handleByObject          map[binding.Object]int
	// lastUpdateByHandle stores the last binding.Live attributes sent, for each element that has such attributes.
	lastUpdateByHandle map[int][]byte
}

type replicaElement struct {
	object starlark.Value
	handle int
}

func newListReplica(name string, valueCodec *codec) *listReplica {
	return &listReplica{
		name: name, codec: valueCodec, handleByObject: map[binding.Object]int{}, lastUpdateByHandle: map[int][]byte{},
	}
}

// synchronizeWith updates the replica to equal objects, and returns the change. hasChanged is false if the change is
// empty.
func (r *listReplica) synchronizeWith(objects starlark.Indexable) (change listChange, hasChanged bool) {
	change.List = r.name
	previousElements, updatedElements := r.elements, r.spareElements[:0]
	previousIndex := 0
	for objectIndex := range objects.Len() {
		object := objects.Index(objectIndex)
		isRetained := previousIndex < len(previousElements) && previousElements[previousIndex].object == object
		if !isRetained {
			_, isRetained = r.handleByObject[object.(binding.Object)]
		}
		if !isRetained {
			element, encodedObject := r.addElement(object.(binding.Object))
			updatedElements = append(updatedElements, element)
			change.Added = append(change.Added, listInsertion{Index: objectIndex, Value: encodedObject})
			continue
		}
		// An element that has only moved back is removed here, and is added again when the loop reaches it.
		for ; previousElements[previousIndex].object != object; previousIndex++ {
			r.removeElement(previousElements[previousIndex])
			change.Removed = append(change.Removed, previousIndex)
		}
		updatedElements = append(updatedElements, previousElements[previousIndex])
		previousIndex++
	}
	for ; previousIndex < len(previousElements); previousIndex++ {
		r.removeElement(previousElements[previousIndex])
		change.Removed = append(change.Removed, previousIndex)
	}
	r.elements, r.spareElements = updatedElements, previousElements
	return change, change.Added != nil || change.Removed != nil
}

func (r *listReplica) addElement(object binding.Object) (replicaElement, jsontext.Value) {
	handle := r.codec.registerObject(object)
	r.handleByObject[object] = handle
	hasLiveAttributes := false
	object.VisitAttributes(binding.Live, func(string, starlark.Value) { hasLiveAttributes = true })
	if hasLiveAttributes {
		r.lastUpdateByHandle[handle] = r.codec.appendUpdate(nil, object, handle)
	}
	const typicalRecordBytes = 384
	return replicaElement{object, handle}, r.codec.appendObject(make([]byte, 0, typicalRecordBytes), object, handle)
}

func (r *listReplica) removeElement(element replicaElement) {
	delete(r.handleByObject, element.object.(binding.Object))
	delete(r.codec.objectByHandle, element.handle)
	delete(r.lastUpdateByHandle, element.handle)
}

// encodeElements returns the whole list as JSON.
func (r *listReplica) encodeElements() jsontext.Value {
	output := []byte{'['}
	for i, element := range r.elements {
		if i > 0 {
			output = append(output, ',')
		}
		output = r.codec.appendObject(output, element.object.(binding.Object), element.handle)
	}
	return append(output, ']')
}

// appendUpdates appends to updates the binding.Live attributes of each element in which such an attribute has changed.
func (r *listReplica) appendUpdates(updates []jsontext.Value) []jsontext.Value {
	if len(r.lastUpdateByHandle) == 0 {
		return updates
	}
	var update []byte
	for _, element := range r.elements {
		update = r.codec.appendUpdate(update[:0], element.object.(binding.Object), element.handle)
		if !bytes.Equal(update, r.lastUpdateByHandle[element.handle]) {
			r.lastUpdateByHandle[element.handle] = slices.Clone(update)
			updates = append(updates, r.lastUpdateByHandle[element.handle])
		}
	}
	return updates
}
