// Signing in tells the server this browser's time zone, for when it knows none of the owner's.
for (const field of document.querySelectorAll("input[type=hidden][name=zone]")) {
  field.value = Intl.DateTimeFormat().resolvedOptions().timeZone ?? "";
}
