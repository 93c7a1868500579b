;;; Logpoints from lineprobe, for dap-mode and for dape.  -*- lexical-binding: t -*-

(defvar lineprobe-command '("sudo" "-n" "lineprobe" "dap"))

;; M-x dap-breakpoint-add, M-x dap-breakpoint-log-message, M-x dap-debug
(with-eval-after-load 'dap-mode
  (when dap-output-buffer-filter
    (add-to-list 'dap-output-buffer-filter "console"))
  (dap-register-debug-provider
   "lineprobe"
   (lambda (configuration)
     (unless (seq-some (lambda (key) (plist-get configuration key)) '(:pid :program))
       (setq configuration (plist-put configuration :pid (read-number "Process: "))))
     (plist-put configuration :dap-server-path lineprobe-command)))
  (dap-register-debug-template "lineprobe" '(:type "lineprobe" :request "attach" :name "lineprobe")))

;; M-x dape-breakpoint-log, then M-x dape with: lineprobe :pid 1234
(with-eval-after-load 'dape
  (add-to-list 'dape-configs
               `(lineprobe command ,(car lineprobe-command) command-args ,(cdr lineprobe-command)
                           :type "lineprobe" :request "attach")))
