;;; Sets a logpoint with dap-mode, attaches, and prints the console once the process has ended.  -*- lexical-binding: t -*-
(require 'dap-mode)

(pcase-let ((`(,adapter ,source ,line ,pid) command-line-args-left))
  (setq command-line-args-left nil
        lineprobe-command (list adapter "dap"))
  (dap-mode 1)
  (find-file source)
  (forward-line (1- (string-to-number line)))
  (dap-breakpoint-add)
  (call-interactively #'dap-breakpoint-log-message)
  (dap-debug (list :type "lineprobe" :request "attach" :name "lineprobe" :pid (string-to-number pid)))
  ;; dap-mode fails if the process ends before it has sent configurationDone.
  (while (not (and (dap--cur-session)
                   (eq (dap--debug-session-state (dap--cur-session)) 'running)
                   (seq-some (lambda (point) (gethash "verified" point))
                             (gethash source (dap--debug-session-breakpoints (dap--cur-session))))))
    (accept-process-output nil 0.05))
  (message "verified")
  (let ((console (dap--debug-session-output-buffer (dap--cur-session))))
    (while (dap--session-running (dap--cur-session))
      (accept-process-output nil 0.05))
    (princ (with-current-buffer console (buffer-string)))))
