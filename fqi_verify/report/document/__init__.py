"""Reports to publish. `claims` and `lecture` say what a report holds, and each format has one writer."""
