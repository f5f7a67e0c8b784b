# Edit the action, and run this as an administrator. The task starts when you log on,
# in a console window that shows its log.
$action = New-ScheduledTaskAction -Execute 'C:\Program Files\inseam\inseam.exe' `
  -Argument "link https://inseam.example.org `"$HOME\Documents`""
$settings = New-ScheduledTaskSettingsSet -ExecutionTimeLimit 0 `
  -AllowStartIfOnBatteries -DontStopIfGoingOnBatteries
Register-ScheduledTask 'inseam link' -Action $action -Settings $settings `
  -Trigger (New-ScheduledTaskTrigger -AtLogOn -User $env:USERNAME)
Start-ScheduledTask 'inseam link'
