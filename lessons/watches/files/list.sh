# Reads the ConfigMap note as it is now, and keeps the revision of that answer in ~/lab/position.
list=$(kubectl get --raw '/api/v1/namespaces/default/configmaps?fieldSelector=metadata.name=note') || exit

revision=$(echo "$list" | sed 's/"items".*//; s/.*"resourceVersion":"\([0-9]*\)".*/\1/')
text=$(echo "$list" | sed -n 's/.*"text":"\([^"]*\)".*/\1/p')
echo "$revision" > ~/lab/position
echo "As of revision $revision, the text is $text"
